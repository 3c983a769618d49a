#include "daemon/tuning/check.h"

#include "core/base/status.h"
#include "core/range/bound_member.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/verification.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

constexpr int kMostAnswersChecked = 4;

// A member that has been verified elsewhere has been built before.
absl::Status CheckMember(TrialRecorder& recorder, const Candidate& candidate, v1::Member member) {
  Trial* trial = recorder.Find(candidate);
  if (trial == nullptr) {
    HONE_ASSIGN_OR_RETURN(trial, recorder.Try({candidate}));
  }
  const Params params = trial->stored.params();
  const bool is_news = !HasRaceCheckFor(member, params, recorder.study().sizes());
  if (!trial->failed()) HONE_RETURN_IF_ERROR(VerifyMember(recorder, *trial, member));
  if (trial->postponed) return recorder.MachineError();
  const v1::VerifiedVariant* variant = FindVariant(member, params);
  if (!is_news || variant == nullptr) return absl::OkStatus();
  return recorder.store().ranges().SaveVariant(recorder.study(), member, *variant);
}

absl::Status TryAnswers(TrialRecorder& recorder) {
  const Study& study = recorder.study();
  HONE_RETURN_IF_ERROR(recorder.Load());
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  HONE_ASSIGN_OR_RETURN(Answer answer, FindAnswer(recorder.store(), study));
  for (int k = 0; k < kMostAnswersChecked; ++k) {
    if (!answer.to_check && k > 0) return answer.failure;
    if (!answer.member_to_check || study.needs_votes()) {
      HONE_RETURN_IF_ERROR(FindOrTry(recorder, study.default_candidate()).status());
      HONE_ASSIGN_OR_RETURN(answer, FindAnswer(recorder.store(), study));
    }
    if (!answer.to_check) return answer.failure;
    if (answer.member_to_check) {
      HONE_RETURN_IF_ERROR(CheckMember(recorder, *answer.to_check, *answer.member_to_check));
    } else {
      HONE_ASSIGN_OR_RETURN(Trial* const trial, FindOrTry(recorder, *answer.to_check));
      if (!trial->failed()) HONE_RETURN_IF_ERROR(Verify(recorder, *trial));
      if (trial->postponed) return recorder.MachineError();
    }
    HONE_ASSIGN_OR_RETURN(answer, FindAnswer(recorder.store(), study));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Build> AwaitBuild(JobDevice& device) {
  while (true) {
    HONE_ASSIGN_OR_RETURN(std::optional<Build> build, device.TakeBuild(absl::Milliseconds(50)));
    if (build) return *std::move(build);
  }
}

absl::StatusOr<Trial*> FindOrTry(TrialRecorder& recorder, const Candidate& candidate) {
  if (Trial* known = recorder.Find(candidate)) return known;
  recorder.device().StartBuild(candidate);
  HONE_ASSIGN_OR_RETURN(const Build build, AwaitBuild(recorder.device()));
  return recorder.Try(build);
}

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
