#include "daemon/tuning/verification.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/range/bound_member.h"
#include "core/range/size_range.h"
#include "core/workload/describe.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/votes.h"

namespace hone {
namespace {

constexpr int kMostRechecks = 24;
constexpr absl::Duration kRecheckBudget = absl::Milliseconds(100);
// With the trial's own check, these start each output with every kind of garbage.
constexpr int kRunsOfAMembersCheck = 5;
constexpr int kRechecksOfAMember = 1;
constexpr int kMostLateVotes = 16;

// Clients get one answer at these sizes, so it must be right on all the data that has them. Returns
// the number of other datasets.
absl::StatusOr<int> CheckOnSiblingDatasets(TrialRecorder& recorder, Trial& trial) {
  const std::vector<const Dataset*> siblings = recorder.study().SiblingDatasets();
  if (siblings.empty() || trial.failed()) return 0;
  for (int recheck = kMostRechecks; const Dataset* sibling : siblings) {
    if (trial.failed()) break;
    recorder.UseDataset(*sibling);
    HONE_RETURN_IF_ERROR(recorder.LoadInputs(++recheck));
    HONE_RETURN_IF_ERROR(recorder.Check(trial, StartingMemory::kPoisoned).status());
    if (trial.failed())
      trial.stored.trial.mutable_detail()->insert(0, "on dataset " + sibling->name + ", ");
  }
  recorder.UseDataset(*recorder.study().dataset());
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  return static_cast<int>(siblings.size());
}

// Does nothing if the trial has already been rechecked in this job.
absl::Status Recheck(TrialRecorder& recorder, Trial& trial) {
  if (trial.verification.recheck_count() > 0) return absl::OkStatus();
  const bool has_fresh_inputs = recorder.study().has_fresh_inputs();
  const absl::Time enough = recorder.device().Now() + kRecheckBudget;
  int count = 0;
  while (!trial.failed() &&
         (count < kLeastRechecks || (count < kMostRechecks && recorder.device().Now() < enough))) {
    ++count;
    if (has_fresh_inputs) HONE_RETURN_IF_ERROR(recorder.LoadInputs(count));
    for (const StartingMemory memory : {StartingMemory::kAsLeft, StartingMemory::kPoisoned}) {
      if (!trial.failed()) HONE_RETURN_IF_ERROR(recorder.Check(trial, memory).status());
    }
  }
  HONE_ASSIGN_OR_RETURN(const int sibling_count, CheckOnSiblingDatasets(recorder, trial));
  trial.verification.set_recheck_count(count + sibling_count);
  trial.verification.set_data_set_count(recorder.study().DataSetsIn(count) + sibling_count);
  return recorder.Save();
}

// The source of the right output agrees with itself on any inputs, so its own recheck proves
// little. This rechecks other trials, those of another strategy first, until one agrees with it.
absl::Status RecheckAnother(TrialRecorder& recorder, const Trial& source) {
  std::vector<Trial*> others;
  for (Trial& trial : recorder.trials()) {
    if (&trial != &source && trial.timed()) others.push_back(&trial);
  }
  std::ranges::sort(others, {}, [&](const Trial* trial) {
    return std::tuple(trial->candidate.strategy == source.candidate.strategy,
                      trial->median_score());
  });
  for (Trial* other : others) {
    HONE_RETURN_IF_ERROR(Recheck(recorder, *other));
    if (!other->failed()) break;
    HONE_RETURN_IF_ERROR(RequireAgreement(recorder));
  }
  return absl::OkStatus();
}

// Fails the trial if it failed the race check at other sizes, unless it passes a full one at these.
absl::Status CheckFaultFromOtherSizes(TrialRecorder& recorder, Trial& trial) {
  if (trial.failed() || trial.verification.failed_at_other_sizes()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(recorder.store(), recorder.study()));
  const RaceCheckFailure* failure = gate.RaceCheckFailureOf(trial.candidate);
  bool passed_full_check = trial.stored.trial.verification().failed_at_other_sizes();
  if (failure != nullptr && !passed_full_check) {
    HONE_ASSIGN_OR_RETURN(passed_full_check,
                          recorder.device().PassesFullRaceCheck(trial.candidate));
  }
  trial.verification.set_failed_at_other_sizes(passed_full_check);
  if (failure == nullptr || passed_full_check) return absl::OkStatus();
  v1::Verification verification = failure->stored.trial.verification();
  verification.set_failed_at_other_sizes(true);
  return recorder.FailRaceCheck(
      trial, {failure->stored.trial.status(), RaceCheckFailureText(*failure)}, verification);
}

// A member's check does not count, since it has borrowed its race check from other sizes.
bool HasStoredRaceCheck(const Trial& trial) {
  const v1::Verification& stored = trial.stored.trial.verification();
  const v1::RaceCheckResult result = stored.race_check().result();
  return stored.recheck_count() != kRechecksOfAMember &&
         (result == v1::RACE_CHECK_RESULT_PASSED || result == v1::RACE_CHECK_RESULT_INCONCLUSIVE);
}

}  // namespace

std::string RaceCheckFailureText(const RaceCheckFailure& failure) {
  const v1::Trial& trial = failure.stored.trial;
  return absl::StrCat(
      "at ", absl::StrJoin(failure.study_sizes, " ", absl::PairFormatter("=")), ", ",
      trial.detail(), "\nThat counts against ", CandidateText(trial.strategy(), trial.params()),
      " at every size where the race check cannot run all work-groups. Mend the kernel or, if it "
      "is not meant for those sizes, add a constraint that rules them out.");
}

absl::Status CheckRaces(TrialRecorder& recorder, Trial& trial) {
  HONE_RETURN_IF_ERROR(CheckFaultFromOtherSizes(recorder, trial));
  if (trial.failed() || trial.verification.has_race_check()) return absl::OkStatus();
  RaceOutcome outcome{.check = trial.stored.trial.verification().race_check()};
  if (!HasStoredRaceCheck(trial)) {
    HONE_ASSIGN_OR_RETURN(outcome, recorder.device().CheckRaces(trial.candidate));
  }
  *trial.verification.mutable_race_check() = outcome.check;
  if (outcome.status == v1::TRIAL_STATUS_OK) return absl::OkStatus();
  v1::Verification verification;
  *verification.mutable_race_check() = outcome.check;
  return recorder.FailRaceCheck(trial, {outcome.status, outcome.detail}, verification);
}

void ExpectRaceChecks(TrialRecorder& recorder, absl::Span<Trial* const> trials) {
  std::vector<Candidate> candidates;
  for (const Trial* trial : trials) {
    if (!trial->verification.has_race_check() && !HasStoredRaceCheck(*trial))
      candidates.push_back(trial->candidate);
  }
  recorder.device().ExpectRaceChecks(candidates);
}

absl::Status RequireAgreement(TrialRecorder& recorder) {
  if (!recorder.study().needs_votes()) return absl::OkStatus();
  int late_votes = 0;
  // This goes by position, since loading the inputs can add trials.
  for (size_t k = 0; k < recorder.trials().size() && late_votes < kMostLateVotes; ++k) {
    Trial& trial = recorder.trials()[k];
    if (trial.stored.trial.status() != v1::TRIAL_STATUS_WRONG_RESULT || trial.stored.vote) continue;
    if (late_votes++ == 0) HONE_RETURN_IF_ERROR(recorder.LoadInputs());
    HONE_RETURN_IF_ERROR(recorder.CastVote(trial));
  }
  return CountVotes(recorder.study().workload(), recorder.StoredTrials());
}

absl::Status VerifyMember(TrialRecorder& recorder, Trial& trial, v1::Member& member) {
  const Params params = trial.stored.params();
  const Sizes& sizes = recorder.study().sizes();
  if (NeedsFullChecks(member, params)) {
    HONE_RETURN_IF_ERROR(Verify(recorder, trial));
    if (trial.failed()) return absl::OkStatus();
    v1::VerifiedVariant& added = *member.add_variants();
    added.mutable_params()->insert(params.begin(), params.end());
    *added.mutable_sizes() = {sizes.begin(), sizes.end()};
    *added.mutable_verification() = trial.verification;
    return absl::OkStatus();
  }
  HONE_RETURN_IF_ERROR(CheckFaultFromOtherSizes(recorder, trial));
  const bool has_fresh_inputs = recorder.study().has_fresh_inputs();
  if (has_fresh_inputs && !trial.failed()) HONE_RETURN_IF_ERROR(recorder.LoadInputs(1));
  for (int run = 0; run < kRunsOfAMembersCheck && !trial.failed(); ++run) {
    const StartingMemory memory = run == 0 ? StartingMemory::kAsLeft : StartingMemory::kPoisoned;
    HONE_RETURN_IF_ERROR(recorder.Check(trial, memory).status());
  }
  HONE_ASSIGN_OR_RETURN(const int sibling_count, CheckOnSiblingDatasets(recorder, trial));
  trial.verification.set_recheck_count(kRechecksOfAMember);
  trial.verification.set_data_set_count(recorder.study().DataSetsIn(2) + sibling_count);
  const v1::VerifiedVariant* lender = FindRaceCheck(member, params, sizes);
  const bool borrows = lender != nullptr;
  if (borrows && lender->verification().race_check().result() != v1::RACE_CHECK_RESULT_SKIPPED) {
    *trial.verification.mutable_race_check() = lender->verification().race_check();
  }
  HONE_RETURN_IF_ERROR(recorder.Save());
  HONE_RETURN_IF_ERROR(Verify(recorder, trial));
  // The new race check stands for more sizes than the old one.
  for (v1::VerifiedVariant& own : *member.mutable_variants()) {
    if (borrows || trial.failed() || &own != FindVariant(member, params) ||
        VolumeOf(ValuesOf(sizes)) < VolumeOf(ValuesOf({own.sizes().begin(), own.sizes().end()}))) {
      continue;
    }
    *own.mutable_sizes() = {sizes.begin(), sizes.end()};
    *own.mutable_verification()->mutable_race_check() = trial.verification.race_check();
  }
  return absl::OkStatus();
}

absl::Status Verify(TrialRecorder& recorder, Trial& trial) {
  HONE_RETURN_IF_ERROR(CheckFaultFromOtherSizes(recorder, trial));
  HONE_RETURN_IF_ERROR(Recheck(recorder, trial));
  if (!trial.failed() && recorder.source() == trial.candidate &&
      recorder.study().has_fresh_inputs()) {
    HONE_RETURN_IF_ERROR(RecheckAnother(recorder, trial));
  }
  HONE_RETURN_IF_ERROR(RequireAgreement(recorder));
  HONE_RETURN_IF_ERROR(CheckRaces(recorder, trial));
  return trial.failed() ? absl::OkStatus() : recorder.MarkVerified(trial);
}

}  // namespace hone
