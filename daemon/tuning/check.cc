#include "daemon/tuning/check.h"

#include "core/base/status.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/verification.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kMostAnswersChecked = 4;

absl::StatusOr<Trial*> FindOrTry(TrialRecorder& recorder, const Candidate& candidate) {
  if (Trial* known = recorder.Find(candidate)) return known;
  recorder.device().StartBuild(candidate);
  std::optional<Build> build;
  while (!build) {
    HONE_ASSIGN_OR_RETURN(build, recorder.device().TakeBuild(absl::Milliseconds(50)));
  }
  return recorder.Try(*build);
}

absl::Status TryAnswers(TrialRecorder& recorder) {
  HONE_RETURN_IF_ERROR(recorder.Load());
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  HONE_RETURN_IF_ERROR(FindOrTry(recorder, recorder.study().default_candidate()).status());
  for (int k = 0; k < kMostAnswersChecked; ++k) {
    HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(recorder.store(), recorder.study()));
    if (!answer.to_check) return answer.failure;
    HONE_ASSIGN_OR_RETURN(Trial* const trial, FindOrTry(recorder, *answer.to_check));
    if (!trial->failed()) HONE_RETURN_IF_ERROR(Verify(recorder, *trial));
    if (trial->postponed) return recorder.MachineError();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAnswer(const Study& study, const JobOptions& options, JobDevice& device,
                         ResultStore& store, JobTag job) {
  TrialRecorder recorder(study, device, store, job, options, {});
  absl::Status status = TryAnswers(recorder);
  device.AbandonBuilds();
  return status;
}

absl::Status CheckTrial(const Study& study, int64_t trial_id, JobDevice& device, ResultStore& store,
                        JobTag job) {
  HONE_ASSIGN_OR_RETURN(const Winner passed, FindPassed(store, study, trial_id));
  HONE_ASSIGN_OR_RETURN(const JobOptions options, ToJobOptions({}));
  TrialRecorder recorder(study, device, store, job, options, {});
  HONE_RETURN_IF_ERROR(recorder.Load());
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  Trial& trial = *recorder.Find(passed.candidate);
  HONE_RETURN_IF_ERROR(Verify(recorder, trial));
  return recorder.RequireStillPassing(trial);
}

}  // namespace hone
