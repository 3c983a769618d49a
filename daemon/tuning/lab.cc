#include "daemon/tuning/lab.h"

#include <algorithm>
#include <utility>

#include "daemon/stats/power.h"
#include "daemon/status/status.h"
#include "daemon/tuning/profile.h"
#include "daemon/workload/durations.h"

namespace hone {
namespace {

constexpr int kMostRechecks = 24;
constexpr absl::Duration kRecheckBudget = absl::Milliseconds(100);

}  // namespace

Lab::Lab(const Study& study, Device& device, ResultStore& store, JobTag job,
         const JobOptions& options, ProgressCallback on_progress)
    : study_(study),
      device_(device),
      store_(store),
      job_(job),
      options_(options),
      on_progress_(std::move(on_progress)),
      start_(device.Now()),
      start_date_(device.Date()) {}

absl::Status Lab::Load() {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> all, store_.Trials(study_.key(), Samples::kWith));
  for (StoredTrial& stored : all) {
    const std::optional<Candidate> candidate = study_.Find(stored.strategy_key, stored.params());
    if (!candidate) continue;
    const v1::TrialStatus status = stored.trial.status();
    if ((status != v1::TRIAL_STATUS_OK && options_.retry_failed) ||
        (status == v1::TRIAL_STATUS_TIMED_OUT && stored.timeout < options_.timeout)) {
      to_retry_[*candidate] = std::move(stored);
    } else {
      // One job's short timeout must not undo what another has established.
      if (status == v1::TRIAL_STATUS_OK)
        stored.timeout = std::max(stored.timeout, options_.timeout);
      by_candidate_[*candidate] = &trials_.emplace_back(Trial{*candidate, std::move(stored)});
    }
  }
  return absl::OkStatus();
}

std::vector<const StoredTrial*> Lab::StoredTrials() const {
  std::vector<const StoredTrial*> stored;
  stored.reserve(trials_.size());
  for (const Trial& trial : trials_) stored.push_back(&trial.stored);
  return stored;
}

std::vector<Candidate> Lab::Retries() const {
  std::vector<Candidate> candidates;
  candidates.reserve(to_retry_.size());
  for (const auto& [candidate, stored] : to_retry_) candidates.push_back(candidate);
  return candidates;
}

absl::Duration Lab::LeastSampleCost() const {
  // The two windows that show the power to be steady.
  return study_.objective() == v1::OBJECTIVE_ENERGY ? 2 * stats::kLeastEnergyWindow
                                                    : absl::ZeroDuration();
}

Trial* Lab::Find(const Candidate& candidate) {
  const auto found = by_candidate_.find(candidate);
  return found == by_candidate_.end() ? nullptr : found->second;
}

absl::StatusOr<Trial*> Lab::Start(const Build& build, std::optional<v1::TrialStatus> fleet_status) {
  StoredTrial stored{.strategy_key = study_.StrategyOf(build.candidate).key,
                     .timeout = options_.timeout,
                     .fleet_status = fleet_status};
  stored.trial.set_strategy(study_.StrategyOf(build.candidate).name);
  const Params params = study_.ParamsOf(build.candidate);
  stored.trial.mutable_params()->insert(params.begin(), params.end());
  *stored.trial.mutable_build_time() = ToProto(build.outcome.time);
  if (const auto earlier = to_retry_.find(build.candidate); earlier != to_retry_.end()) {
    *stored.trial.mutable_samples() = earlier->second.trial.samples();
  }
  HONE_RETURN_IF_ERROR(store_.StartTrial(study_, stored));
  Trial& trial = trials_.emplace_back(Trial{build.candidate, std::move(stored)});
  by_candidate_[build.candidate] = &trial;
  ++new_trial_count_;
  if (!build.outcome.ok()) Record(trial, build.outcome);
  return &trial;
}

void Lab::Record(Trial& trial, const Outcome& outcome) {
  v1::Trial& message = trial.stored.trial;
  changed_.insert(&trial);
  if (message.status() == outcome.status) return;
  message.set_status(outcome.status);
  message.set_detail(outcome.detail);
  if (!message.has_end_time()) *message.mutable_end_time() = ToProto(device_.Date());

  trial.stored.fingerprint = outcome.fingerprint;
  if (outcome.ok()) return;
  message.clear_accuracy();
  trial.stored.median.reset();
  ++failed_trial_count_;
}

absl::StatusOr<Outcome> Lab::Check(Trial& trial) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, device_.Check(trial.candidate, trial.stored.timeout));
  Record(trial, outcome);
  if (outcome.ok() && outcome.accuracy.worst_error_over_tolerance() >=
                          trial.stored.trial.accuracy().worst_error_over_tolerance()) {
    *trial.stored.trial.mutable_accuracy() = outcome.accuracy;
  }
  return outcome;
}

absl::StatusOr<int> Lab::CheckThoroughly(Trial& trial) {
  const absl::Time enough = device_.Now() + kRecheckBudget;
  int count = 0;
  while (!trial.failed() &&
         (count < kLeastRechecks || (count < kMostRechecks && device_.Now() < enough))) {
    HONE_RETURN_IF_ERROR(Check(trial).status());
    ++count;
  }
  return count;
}

absl::Status Lab::CheckRaces(Trial& trial) {
  if (trial.failed() || trial.race_check) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::ArchivedPromotion> promotions,
                        store_.Promotions(study_.key()));
  for (const v1::ArchivedPromotion& earlier : promotions) {
    const v1::RaceCheck& check = earlier.promotion().evidence().race_check();
    if (earlier.promotion().trial_id() == trial.stored.trial.id() &&
        (check.result() == v1::RACE_CHECK_RESULT_PASSED ||
         check.result() == v1::RACE_CHECK_RESULT_INCONCLUSIVE)) {
      trial.race_check = check;
      return absl::OkStatus();
    }
  }
  HONE_ASSIGN_OR_RETURN(const RaceOutcome outcome, device_.CheckRaces(trial.candidate));
  if (outcome.status == v1::TRIAL_STATUS_OK) {
    trial.race_check = outcome.check;
    return absl::OkStatus();
  }
  Record(trial, {outcome.status, outcome.detail});
  return Save();
}

absl::StatusOr<Outcome> Lab::Time(Trial& trial) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, device_.Time(trial.candidate, trial.stored.timeout));
  Record(trial, outcome);
  return outcome;
}

absl::StatusOr<Outcome> Lab::Sample(Trial& trial, v1::Phase phase) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, Time(trial));
  if (outcome.ok()) AddSample(trial, outcome, phase);
  return outcome;
}

void Lab::AddSample(Trial& trial, const Outcome& outcome, v1::Phase phase, int round) {
  v1::Sample& sample = *trial.stored.trial.add_samples();
  *sample.mutable_time() = ToProto(outcome.time);
  if (outcome.joules) sample.set_joules(*outcome.joules);
  sample.set_phase(phase);
  sample.set_round(round);
  sample.set_job_id(job_.id);
  if (outcome.shared) sample.set_shared(*outcome.shared);
  if (outcome.throttled) sample.set_throttled(*outcome.throttled);
  changed_.insert(&trial);
}

absl::Status Lab::Save() {
  std::vector<const StoredTrial*> stored;
  for (Trial* trial : std::exchange(changed_, {})) {
    trial->stored.median = MedianOf(trial->stored.trial);
    // One that was cut short between its check and its first sample is to be run again.
    if (trial->failed() || !trial->stored.trial.samples().empty()) stored.push_back(&trial->stored);
  }
  return store_.Save(study_, stored);
}

v1::Trial Lab::Outline(const Trial& trial) const {
  v1::Trial outline = trial.stored.trial;
  AddProfile(study_, outline);
  outline.clear_samples();
  return outline;
}

void Lab::Report(v1::Phase phase, const Trial* ended, const Trial* leader, int contender_count) {
  if (!on_progress_) return;
  v1::JobProgress progress;
  progress.set_phase(phase);
  *progress.mutable_elapsed() = ToProto(Elapsed());
  progress.set_new_trial_count(new_trial_count_);
  progress.set_failed_trial_count(failed_trial_count_);
  progress.set_contender_count(contender_count);
  if (ended != nullptr) *progress.mutable_trial() = Outline(*ended);
  if (leader != nullptr) *progress.mutable_leader() = Outline(*leader);
  on_progress_(progress);
}

}  // namespace hone
