#include "daemon/tuning/check.h"

#include "core/base/status.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/vetting.h"
#include "daemon/tuning/winner.h"
#include "core/workload/describe.h"

namespace hone {
namespace {

constexpr int kMostAnswersChecked = 4;

absl::StatusOr<Trial*> FindOrTry(Lab& lab, const Candidate& candidate) {
  if (Trial* known = lab.Find(candidate)) return known;
  lab.device().StartBuild(candidate);
  std::optional<Build> build;
  while (!build) {
    HONE_ASSIGN_OR_RETURN(build, lab.device().TakeBuild(absl::Milliseconds(50)));
  }
  return lab.Try(*build);
}

absl::Status TryAnswers(Lab& lab) {
  HONE_RETURN_IF_ERROR(lab.Load());
  HONE_RETURN_IF_ERROR(lab.LoadInputs());
  HONE_RETURN_IF_ERROR(FindOrTry(lab, lab.study().default_candidate()).status());
  for (int k = 0; k < kMostAnswersChecked; ++k) {
    HONE_ASSIGN_OR_RETURN(const Answer answer, FindAnswer(lab.store(), lab.study()));
    if (!answer.to_check) return answer.failure;
    HONE_ASSIGN_OR_RETURN(Trial* const trial, FindOrTry(lab, *answer.to_check));
    if (!trial->failed()) HONE_RETURN_IF_ERROR(Vet(lab, *trial));
    if (trial->postponed) return lab.MachineError();
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAnswer(const Study& study, const JobOptions& options, Device& device,
                         ResultStore& store, JobTag job) {
  Lab lab(study, device, store, job, options, {});
  absl::Status status = TryAnswers(lab);
  device.AbandonBuilds();
  return status;
}

absl::Status CheckTrial(const Study& study, int64_t trial_id, Device& device, ResultStore& store,
                        JobTag job) {
  HONE_ASSIGN_OR_RETURN(const Winner passed, FindPassed(store, study, trial_id));
  HONE_ASSIGN_OR_RETURN(const JobOptions options, ToJobOptions({}));
  Lab lab(study, device, store, job, options, {});
  HONE_RETURN_IF_ERROR(lab.Load());
  HONE_RETURN_IF_ERROR(lab.LoadInputs());
  Trial& trial = *lab.Find(passed.candidate);
  HONE_RETURN_IF_ERROR(Vet(lab, trial));
  if (trial.postponed) return lab.MachineError();
  if (!trial.failed()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("trial ", trial_id, " has now failed (",
                                                    StatusText(trial.stored.trial.status()),
                                                    "): ", trial.stored.trial.detail()));
}

}  // namespace hone
