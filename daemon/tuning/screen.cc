#include "daemon/tuning/screen.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/build_queue.h"
#include "daemon/tuning/contenders.h"
#include "daemon/tuning/proposer.h"

namespace hone {
namespace {

// These two are multiples of the leader's score. A clearly slower candidate gets only one sample.
// For the first candidate, and for one that is far behind, the check is that sample, if it took so
// long that warming up and the state of the caches do not matter.
constexpr double kClearlySlower = 1.5;
constexpr double kFarBehind = 3;
constexpr absl::Duration kLongCheck = absl::Milliseconds(10);
// The check is also the sample of a candidate that is kWellBehind, once this many checks of its
// strategy in a row have been within kAgreement of the sample after them.
constexpr double kWellBehind = 1.25;
constexpr int kAgreementsForTrust = 12;
constexpr double kAgreement = 1.02;
// A leader whose run takes longer than this is not timed again during the search.
constexpr absl::Duration kSlowLaunch = absl::Milliseconds(100);
// The searcher is told of a run that takes longer than this.
constexpr absl::Duration kLongerThanABuild = absl::Milliseconds(500);
// The most samples that are taken to get two usable ones that agree.
constexpr int kMostAttempts = 3;

// The leader is re-timed after this many trials, to notice a device that has slowed down.
constexpr size_t kTrialsPerRetiming = 8;
constexpr double kLeastSlowdown = 1.25;

// If this many trials in a row are postponed, the machine may be unable to run anything.
constexpr int kMostPostponedInARow = 5;

std::optional<double> ScoreIfTimed(const Trial& trial) {
  return trial.timed() ? std::optional(trial.median_score()) : std::nullopt;
}

// Checks and times the candidates, one after another, against the fastest so far.
class Screener {
 public:
  explicit Screener(TrialRecorder& recorder) : recorder_(recorder) { FindLeader(); }

  absl::StatusOr<const Trial*> Run(const Build& build,
                                   std::optional<v1::TrialStatus> fleet_status = std::nullopt) {
    // Since its build began, the candidate may have been tried as the source of the right output.
    if (const Trial* known = recorder_.Find(build.candidate)) return known;
    HONE_ASSIGN_OR_RETURN(Trial* const trial, recorder_.Start(build, fleet_status));
    if (!trial->failed()) HONE_RETURN_IF_ERROR(Measure(*trial));
    HONE_RETURN_IF_ERROR(recorder_.TakeLeastSamples(*trial));
    if (trial->timed()) since_retiming_.push_back(trial);
    StrategyResults& results = strategies_[trial->candidate.strategy];
    results.best_score = std::min(results.best_score, trial->median_score());
    results.last_ran_long = trial->long_run.has_value();
    if (trial->median_score() < LeaderScore()) {
      leader_ = trial;
      trial->was_leader = true;
    }
    recorder_.Report(v1::PHASE_SEARCH, trial, leader_);
    if (since_retiming_.size() >= kTrialsPerRetiming) HONE_RETURN_IF_ERROR(RetimeLeader());
    return trial;
  }

  // Times the leader again, and records how slow the device was on each trial since the last call.
  absl::Status RetimeLeader() {
    if (leader_ == nullptr || (leader_->new_median && leader_->run_time() > kSlowLaunch)) {
      return absl::OkStatus();
    }
    const double usual = LeaderScore();
    HONE_ASSIGN_OR_RETURN(const Outcome outcome, recorder_.Sample(*leader_, v1::PHASE_SEARCH));
    HONE_RETURN_IF_ERROR(recorder_.Save());
    const double ratio = outcome.ok() ? recorder_.Score(outcome) / usual : 1;
    const double slowdown = ratio < kLeastSlowdown ? 1 : std::min(ratio, kFarBehind);
    for (Trial* trial : since_retiming_) trial->slowdown = std::max(slowdown, last_slowdown_);
    since_retiming_.clear();
    last_slowdown_ = slowdown;
    clearly_slower_ = std::min(kClearlySlower, NoiseRatio(recorder_));
    FindLeader();
    return absl::OkStatus();
  }

  // Gives an error unless the leader still runs, which shows that the machine works.
  absl::Status RequireWorkingMachine() {
    if (leader_ != nullptr)
      HONE_RETURN_IF_ERROR(recorder_.Sample(*leader_, v1::PHASE_SEARCH).status());
    if (leader_ == nullptr || leader_->postponed) return recorder_.MachineError();
    FindLeader();
    return recorder_.Save();
  }

  // A strategy's first result may be a new leader. One that is far behind can wait for a device
  // with nothing to do, unless its run is long enough to hold up the builds that end meanwhile.
  Turn TurnOf(const Build& build) const {
    const auto found = strategies_.find(build.candidate.strategy);
    if (found == strategies_.end()) return Turn::kFirst;
    const StrategyResults& results = found->second;
    if (results.best_score <= kFarBehind * LeaderScore()) return Turn::kUsual;
    if (results.last_ran_long) return Turn::kSetAside;
    return std::isfinite(results.best_score) ? Turn::kLast : Turn::kUsual;
  }

  bool needs_retiming() const { return last_slowdown_ > 1 || since_retiming_.size() > 1; }

 private:
  struct StrategyResults {
    double best_score = HUGE_VAL;
    int agreement_count = 0;
    bool last_ran_long = false;
  };

  double LeaderScore() const { return leader_ == nullptr ? HUGE_VAL : leader_->median_score(); }

  // An earlier job's scores count only until this job has some of its own.
  void FindLeader() {
    const auto is_new = [](const Trial& trial) { return trial.new_median.has_value(); };
    const bool only_new = std::ranges::any_of(recorder_.trials(), is_new);
    leader_ = nullptr;
    for (Trial& trial : recorder_.trials()) {
      if (trial.median_score() < LeaderScore() && (is_new(trial) || !only_new)) leader_ = &trial;
    }
    if (leader_ != nullptr) leader_->was_leader = true;
  }

  absl::Status Measure(Trial& trial) {
    HONE_ASSIGN_OR_RETURN(const Outcome check, recorder_.Check(trial));
    const absl::Duration ran =
        check.status == v1::TRIAL_STATUS_TIMED_OUT ? trial.stored.timeout : check.time;
    if (ran > kLongerThanABuild) trial.long_run = ran;
    if (!check.ok()) return absl::OkStatus();
    const double checked = recorder_.objective().CheckIsSample() ? recorder_.Score(check) : 0;
    const auto is_slow = [&](double score) { return score > clearly_slower_ * LeaderScore(); };
    int& agreement_count = strategies_[trial.candidate.strategy].agreement_count;
    const bool is_long = checked > 0 && check.time > kLongCheck;
    if ((is_long && (leader_ == nullptr || checked > kFarBehind * LeaderScore())) ||
        (agreement_count >= kAgreementsForTrust && is_slow(checked) &&
         checked > kWellBehind * LeaderScore())) {
      recorder_.AddSample(trial, check, v1::PHASE_SEARCH);
      return absl::OkStatus();
    }
    // One stall must not rule a candidate out, so two runs have to agree on whether it is slow. A
    // slow check may be one of the two. Two samples that lie far apart need a third for a median.
    int slow = is_slow(checked) ? 1 : 0;
    int fast = 0;
    double least = HUGE_VAL;
    double most = 0;
    const auto is_settled = [&] {
      return std::max(slow, fast) >= 2 && most < kClearlySlower * least;
    };
    for (int attempt = 0; attempt < kMostAttempts && !is_settled(); ++attempt) {
      HONE_ASSIGN_OR_RETURN(const Outcome sample, recorder_.Sample(trial, v1::PHASE_SEARCH));
      if (!sample.ok()) break;
      const double score = recorder_.Score(sample);
      if (score > 0) {
        ++(is_slow(score) ? slow : fast);
        least = std::min(least, score);
        most = std::max(most, score);
      }
      if (attempt > 0) continue;
      const bool agrees = score < kAgreement * checked && checked < kAgreement * score;
      agreement_count = agrees ? agreement_count + 1 : 0;
    }
    return absl::OkStatus();
  }

  TrialRecorder& recorder_;
  Trial* leader_ = nullptr;
  std::map<int, StrategyResults> strategies_;  // Those that have had a trial in this job.
  std::vector<Trial*> since_retiming_;
  double last_slowdown_ = 1;
  double clearly_slower_ = kClearlySlower;  // It shrinks if the device has little noise.
};

absl::StatusOr<v1::StopReason> RunTrials(TrialRecorder& recorder, Screener& screener,
                                         BuildQueue& builds, Proposer& proposer) {
  const JobOptions& options = recorder.options();
  // However long the inputs took, the trials get half of the budget.
  const absl::Duration end = std::max(options.budget, recorder.Elapsed() + options.budget / 2);
  int postponed_in_a_row = 0;
  while (true) {
    // The builds under way have mostly been paid for, so they still become trials after
    // convergence, unless they are set aside.
    const bool converged = options.early_stop && !builds.has_queued() && proposer.Converged();
    if (!converged) builds.Refill(/*fill_all=*/false);
    if (converged ? builds.has_only_set_aside() : builds.empty()) {
      if (recorder.new_trial_count() >= options.trial_limit) return v1::STOP_REASON_TRIAL_LIMIT;
      if (!converged && !proposer.Exhausted()) {
        if (recorder.Elapsed() >= end) return v1::STOP_REASON_BUDGET;
        // No build is under way. This waits, and is where the device reports a cancellation.
        HONE_RETURN_IF_ERROR(recorder.device().TakeBuild(BuildQueue::kPollInterval).status());
        continue;
      }
      const bool exhausted =
          !converged || recorder.trials().size() >= Describe(recorder.study()).candidate_count();
      return exhausted ? v1::STOP_REASON_EXHAUSTED : v1::STOP_REASON_CONVERGED;
    }
    if (!builds.awaits_first() && recorder.Elapsed() >= end) return v1::STOP_REASON_BUDGET;
    HONE_ASSIGN_OR_RETURN(const std::optional<Build> build,
                          builds.Next([&](const Build& each) { return screener.TurnOf(each); }));
    if (!build) continue;
    HONE_ASSIGN_OR_RETURN(const Trial* const trial, screener.Run(*build));
    proposer.Observe({trial->candidate, ScoreIfTimed(*trial), trial->long_run});
    postponed_in_a_row = trial->postponed ? postponed_in_a_row + 1 : 0;
    if (postponed_in_a_row == kMostPostponedInARow) {
      HONE_RETURN_IF_ERROR(screener.RequireWorkingMachine());
      postponed_in_a_row = 0;
    }
    if (trial->stored.trial.status() == v1::TRIAL_STATUS_UNCHECKABLE && !options.time_rejected) {
      return v1::STOP_REASON_EXHAUSTED;  // No other candidate could be checked either.
    }
  }
}

}  // namespace

absl::StatusOr<v1::StopReason> Screen(TrialRecorder& recorder, std::unique_ptr<Searcher> searcher,
                                      bool default_first) {
  const Candidate& first = recorder.study().default_candidate();
  const bool needs_first = default_first && recorder.Find(first) == nullptr;
  for (const Trial& trial : recorder.trials())
    searcher->Observe(trial.candidate, ScoreIfTimed(trial));
  if (needs_first) searcher->Reserve(first);
  std::vector<Candidate> retries = recorder.Retries();
  if (needs_first) std::erase(retries, first);
  for (const Candidate& candidate : retries) searcher->Reserve(candidate);
  Proposer proposer(std::move(searcher));
  BuildQueue builds(recorder.device(), proposer, recorder.options());
  if (needs_first) builds.StartFirst(first);
  for (const Candidate& candidate : retries) builds.Queue(candidate);
  builds.Refill(/*fill_all=*/true);
  recorder.Report(v1::PHASE_PREPARE, nullptr, nullptr);
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());

  for (Trial& trial : recorder.trials()) {
    if (trial.stored.trial.samples_size() >= recorder.options().least_sample_count) continue;
    HONE_RETURN_IF_ERROR(recorder.TakeLeastSamples(trial));
  }
  Screener screener(recorder);
  if (!builds.empty()) HONE_RETURN_IF_ERROR(screener.RetimeLeader());
  HONE_ASSIGN_OR_RETURN(const v1::StopReason reason,
                        RunTrials(recorder, screener, builds, proposer));
  if (screener.needs_retiming()) HONE_RETURN_IF_ERROR(screener.RetimeLeader());
  return reason;
}

absl::Status ScreenGiven(TrialRecorder& recorder,
                         const std::map<Candidate, std::optional<v1::TrialStatus>>& candidates) {
  int building = 0;
  for (const auto& [candidate, status] : candidates) {
    if (recorder.Find(candidate) != nullptr) continue;
    recorder.device().StartBuild(candidate);
    ++building;
  }
  recorder.Report(v1::PHASE_PREPARE, nullptr, nullptr);
  HONE_RETURN_IF_ERROR(recorder.LoadInputs());
  Screener screener(recorder);
  while (building > 0) {
    HONE_ASSIGN_OR_RETURN(const std::optional<Build> build,
                          recorder.device().TakeBuild(BuildQueue::kPollInterval));
    if (!build) continue;
    HONE_RETURN_IF_ERROR(screener.Run(*build, candidates.at(build->candidate)).status());
    --building;
  }
  return absl::OkStatus();
}

}  // namespace hone
