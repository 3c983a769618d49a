#include "daemon/fleet/study_reports.h"

#include <algorithm>
#include <limits>
#include <span>

namespace hone::fleet {
namespace {

constexpr size_t kMostWinnersKept = 64;

// Whether a later report replaces an earlier one, as after a recheck or a retry. A timeout under a
// short limit does not. Nor does a failure to build or launch what another node has run, since that
// machine may have been short of memory.
bool Supersedes(const ReportedResult& later, const ReportedResult& earlier) {
  if (later.status == v1::TRIAL_STATUS_BUILD_FAILED ||
      later.status == v1::TRIAL_STATUS_LAUNCH_FAILED) {
    return false;
  }
  if (later.status != v1::TRIAL_STATUS_TIMED_OUT) return later.status != earlier.status;
  return earlier.status == later.status ? later.timeout > earlier.timeout
                                        : later.timeout >= JobOptions().timeout;
}

}  // namespace

bool ReportedResult::IsConclusiveFor(const JobOptions& options) const {
  if (status == v1::TRIAL_STATUS_OK) return true;
  return !options.retry_failed &&
         (status != v1::TRIAL_STATUS_TIMED_OUT || timeout >= options.timeout);
}

bool StudyReports::Add(const wire::Report& report) {
  const std::optional<double> score = ScoreOf(report, study_.objective());
  if (report.has_result()) return AddResult(report.result(), score);
  if (score) AddWinner(report.winner(), *score);
  return true;
}

bool StudyReports::AddResult(const wire::Result& result, std::optional<double> score) {
  const std::optional<Candidate> candidate =
      study_.Find(result.candidate().strategy_key(), ParamsOf(result.candidate()));
  if (!candidate) return true;
  ReportedResult entry{*candidate, result.status(), score};
  if (result.status() == v1::TRIAL_STATUS_TIMED_OUT) {
    entry.timeout = absl::Seconds(result.timeout_seconds());
  }
  if (const auto known = positions_.find(*candidate); known != positions_.end()) {
    if (Supersedes(entry, results_[known->second])) results_[known->second] = entry;
    return true;
  }
  if (std::ssize(results_) >= kMostReportsOfStudy) return false;
  positions_[*candidate] = results_.size();
  results_.push_back(entry);
  return true;
}

void StudyReports::AddWinner(const wire::Winner& winner, double score) {
  if (winner.workload_id() != study_.workload().id) {
    has_other_versions_ = true;
    return;
  }
  const std::optional<Candidate> candidate =
      study_.Find(winner.candidate().strategy_key(), ParamsOf(winner.candidate()));
  if (!candidate) return;
  const bool complete = winner.progress() == wire::PROGRESS_COMPLETE;
  const bool repeated = std::ranges::any_of(winners_, [&](const ReportedWinner& known) {
    return known.candidate == *candidate && known.score == score &&
           known.results_before == results_.size();
  });
  if (repeated && (!complete || complete_count_ > 0)) return;
  winners_.push_back({*candidate, score, results_.size()});
  if (winners_.size() > kMostWinnersKept) winners_.pop_front();
  ++winner_count_;
  if (complete) ++complete_count_;
  ongoing_ = winner.progress() == wire::PROGRESS_ONGOING;
}

const ReportedResult* StudyReports::Find(const Candidate& candidate) const {
  const auto found = positions_.find(candidate);
  return found == positions_.end() ? nullptr : &results_[found->second];
}

bool StudyReports::Contradicts(const ReportedWinner& reported) const {
  const ReportedResult* const entry = Find(reported.candidate);
  if (entry != nullptr && entry->status != v1::TRIAL_STATUS_OK) return true;
  // Only later results count, since the earlier ones were considered for the winner's final.
  // Otherwise one false score would bar every winner for good.
  return std::ranges::any_of(
      std::span(results_).subspan(reported.results_before), [&](const ReportedResult& later) {
        return later.score && reported.score > kMostDisagreement * *later.score;
      });
}

BestReportedWinners StudyReports::Best(
    const std::function<bool(const ReportedWinner&)>& credible) const {
  double fastest = std::numeric_limits<double>::infinity();
  std::vector<ReportedWinner> first_wins;
  BestReportedWinners found;
  for (const ReportedWinner& reported : winners_) {
    if (reported.score > kMachineSpread * fastest || Contradicts(reported) || !credible(reported)) {
      continue;
    }
    if (std::ranges::count(first_wins, reported.candidate, &ReportedWinner::candidate) == 0) {
      first_wins.push_back(reported);
    }
    if (reported.score > kMachineNoise * fastest) continue;
    fastest = std::min(fastest, reported.score);
    found.best = reported;
  }
  if (found.best && first_wins.back().candidate != found.best->candidate &&
      first_wins.back().score > kMachineNoise * fastest &&
      first_wins.back().score <= kMachineSpread * fastest) {
    found.challenger = first_wins.back();
  }
  return found;
}

}  // namespace hone::fleet
