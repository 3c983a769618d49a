#include "daemon/authoring/checked_run.h"

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/failures.h"

namespace hone {

absl::StatusOr<Outcome> CheckOnce(TrialRecorder& recorder, const Candidate& candidate,
                                  StartingMemory memory) {
  // A short timeout must not fail a trial that has passed under a longer one.
  const Trial* known = recorder.Find(candidate);
  const absl::Duration timeout =
      std::max(recorder.options().timeout, known ? known->stored.timeout : absl::ZeroDuration());
  HONE_ASSIGN_OR_RETURN(Outcome outcome, recorder.device().Check(candidate, timeout, memory));
  if (outcome.machines_fault) return MachineError(FirstLine(outcome.detail));
  // Data that proves nothing is no fault of the candidate's.
  if (outcome.status == v1::TRIAL_STATUS_UNCHECKABLE) return FailedPrecondition(outcome.detail);
  return outcome;
}

v1::Trial UnstoredTrial(const Study& study, const Candidate& candidate, const Outcome& outcome) {
  StoredTrial described;
  described.SetCandidate(study.StrategyOf(candidate).name, study.ParamsOf(candidate));
  described.trial.set_status(outcome.status);
  if (!outcome.ok()) described.trial.set_detail(outcome.detail);
  return described.trial;
}

absl::StatusOr<v1::Trial> StoreFailure(TrialRecorder& recorder, const Candidate& candidate,
                                       const Outcome& failure) {
  if (failure.machines_fault) return MachineError(FirstLine(failure.detail));
  const Trial* known = recorder.Find(candidate);
  const bool has_had_longer = known != nullptr && failure.status == v1::TRIAL_STATUS_TIMED_OUT &&
                              known->stored.timeout > recorder.options().timeout;
  if (!has_had_longer) HONE_RETURN_IF_ERROR(recorder.Fail(candidate, failure));
  v1::Trial trial = UnstoredTrial(recorder.study(), candidate, failure);
  trial.set_id(recorder.Find(candidate)->stored.trial.id());
  return trial;
}

absl::StatusOr<v1::Trial> StoreFailure(TrialRecorder& recorder, const Candidate& candidate,
                                       const RaceOutcome& failure) {
  const Outcome fault{failure.status, failure.detail};
  Trial* trial = recorder.Find(candidate);
  if (trial == nullptr) {
    HONE_ASSIGN_OR_RETURN(trial, recorder.Start({candidate}));
  }
  v1::Verification verification;
  *verification.mutable_race_check() = failure.check;
  if (!trial->failed()) HONE_RETURN_IF_ERROR(recorder.FailRaceCheck(*trial, fault, verification));
  return StoreFailure(recorder, candidate, fault);
}

}  // namespace hone
