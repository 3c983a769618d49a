#include "daemon/tuning/vetting.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/votes.h"

namespace hone {
namespace {

constexpr int kMostRechecks = 24;
constexpr absl::Duration kRecheckBudget = absl::Milliseconds(100);
constexpr int kMostLateVotes = 16;

// Does nothing if it has been done in this job.
absl::Status Recheck(TrialRecorder& recorder, Trial& trial) {
  if (trial.vetting.recheck_count() > 0) return absl::OkStatus();
  const bool has_fresh_inputs = recorder.study().has_fresh_inputs();
  const absl::Time enough = recorder.device().Now() + kRecheckBudget;
  int count = 0;
  while (!trial.failed() &&
         (count < kLeastRechecks || (count < kMostRechecks && recorder.device().Now() < enough))) {
    ++count;
    if (has_fresh_inputs) HONE_RETURN_IF_ERROR(recorder.LoadInputs(count));
    for (const Memory memory : {Memory::kAsLeft, Memory::kPoisoned}) {
      if (!trial.failed()) HONE_RETURN_IF_ERROR(recorder.Check(trial, memory).status());
    }
  }
  trial.vetting.set_recheck_count(count);
  trial.vetting.set_data_set_count(has_fresh_inputs ? count : 1);
  return recorder.Save();
}

// The source of the right output agrees with itself on any inputs. So others are rechecked too,
// those of another strategy first, until one agrees with it on them all.
absl::Status RecheckAnother(TrialRecorder& recorder, const Trial& source) {
  std::vector<Trial*> others;
  for (Trial& trial : recorder.trials()) {
    if (&trial != &source && trial.timed()) others.push_back(&trial);
  }
  std::ranges::sort(others, {}, [&](const Trial* trial) {
    return std::tuple(trial->candidate.strategy == source.candidate.strategy, trial->median());
  });
  for (Trial* other : others) {
    HONE_RETURN_IF_ERROR(Recheck(recorder, *other));
    if (!other->failed()) break;
    HONE_RETURN_IF_ERROR(RequireAgreement(recorder));
  }
  return absl::OkStatus();
}

// Fails the trial if it was convicted at other sizes and is not acquitted here.
absl::Status SeekAcquittal(TrialRecorder& recorder, Trial& trial) {
  if (trial.failed() || trial.vetting.convicted_elsewhere()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(recorder.store(), recorder.study()));
  const Conviction* conviction = gate.ConvictionOf(trial.candidate);
  bool acquitted = trial.stored.trial.vetting().convicted_elsewhere();
  if (conviction != nullptr && !acquitted) {
    HONE_ASSIGN_OR_RETURN(acquitted, recorder.device().Acquits(trial.candidate));
  }
  trial.vetting.set_convicted_elsewhere(acquitted);
  if (conviction == nullptr || acquitted) return absl::OkStatus();
  v1::Vetting vetting = conviction->stored.trial.vetting();
  vetting.set_convicted_elsewhere(true);
  return recorder.Convict(trial, {conviction->stored.trial.status(), ConvictionText(*conviction)},
                          vetting);
}

}  // namespace

std::string ConvictionText(const Conviction& conviction) {
  const v1::Trial& trial = conviction.stored.trial;
  return absl::StrCat(
      "at ", absl::StrJoin(conviction.study_sizes, " ", absl::PairFormatter("=")), ", ",
      trial.detail(), "\nThat counts against ", CandidateText(trial.strategy(), trial.params()),
      " at every size where the race check cannot run all work-groups. Mend the kernel or, if it "
      "is not meant for those sizes, add a constraint that rules them out.");
}

absl::Status CheckRaces(TrialRecorder& recorder, Trial& trial) {
  HONE_RETURN_IF_ERROR(SeekAcquittal(recorder, trial));
  if (trial.failed() || trial.vetting.has_race_check()) return absl::OkStatus();
  RaceOutcome outcome{.check = trial.stored.trial.vetting().race_check()};
  if (outcome.check.result() != v1::RACE_CHECK_RESULT_PASSED &&
      outcome.check.result() != v1::RACE_CHECK_RESULT_INCONCLUSIVE) {
    HONE_ASSIGN_OR_RETURN(outcome, recorder.device().CheckRaces(trial.candidate));
  }
  *trial.vetting.mutable_race_check() = outcome.check;
  if (outcome.status == v1::TRIAL_STATUS_OK) return absl::OkStatus();
  v1::Vetting vetting;
  *vetting.mutable_race_check() = outcome.check;
  return recorder.Convict(trial, {outcome.status, outcome.detail}, vetting);
}

absl::Status RequireAgreement(TrialRecorder& recorder) {
  if (!recorder.study().needs_votes()) return absl::OkStatus();
  int late_votes = 0;
  // By position, since loading the inputs can add trials.
  for (size_t k = 0; k < recorder.trials().size() && late_votes < kMostLateVotes; ++k) {
    Trial& trial = recorder.trials()[k];
    if (trial.stored.trial.status() != v1::TRIAL_STATUS_WRONG_RESULT || trial.stored.vote) continue;
    if (late_votes++ == 0) HONE_RETURN_IF_ERROR(recorder.LoadInputs());
    HONE_RETURN_IF_ERROR(recorder.CastVote(trial));
  }
  return CountVotes(recorder.study().workload(), recorder.StoredTrials());
}

absl::Status Vet(TrialRecorder& recorder, Trial& trial) {
  HONE_RETURN_IF_ERROR(SeekAcquittal(recorder, trial));
  HONE_RETURN_IF_ERROR(Recheck(recorder, trial));
  if (!trial.failed() && recorder.source() == trial.candidate &&
      recorder.study().has_fresh_inputs()) {
    HONE_RETURN_IF_ERROR(RecheckAnother(recorder, trial));
  }
  HONE_RETURN_IF_ERROR(RequireAgreement(recorder));
  HONE_RETURN_IF_ERROR(CheckRaces(recorder, trial));
  return trial.failed() ? absl::OkStatus() : recorder.Clear(trial);
}

}  // namespace hone
