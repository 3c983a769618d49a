#include "daemon/fleet/findings.h"

#include <algorithm>
#include <limits>
#include <span>

namespace hone::fleet {
namespace {

constexpr size_t kMostChampions = 64;

// A later report may be of a recheck or a retry. But one job's short timeout undoes nothing, nor
// does one machine's failure to build or launch what another has run, as for want of memory.
bool Supersedes(const Finding& later, const Finding& earlier) {
  if (later.status == v1::TRIAL_STATUS_BUILD_FAILED ||
      later.status == v1::TRIAL_STATUS_LAUNCH_FAILED) {
    return false;
  }
  if (later.status != v1::TRIAL_STATUS_TIMED_OUT) return later.status != earlier.status;
  return earlier.status == later.status ? later.timeout > earlier.timeout
                                        : later.timeout >= JobOptions().timeout;
}

}  // namespace

bool Finding::Binds(const JobOptions& options) const {
  if (status == v1::TRIAL_STATUS_OK) return true;
  return !options.retry_failed &&
         (status != v1::TRIAL_STATUS_TIMED_OUT || timeout >= options.timeout);
}

bool Findings::Add(const wire::Report& report) {
  const std::optional<double> score = ScoreOf(report, study_.objective());
  if (report.has_result()) return AddResult(report.result(), score);
  if (score) AddWinner(report.winner(), *score);
  return true;
}

bool Findings::AddResult(const wire::Result& result, std::optional<double> score) {
  const std::optional<Candidate> candidate =
      study_.Find(result.candidate().strategy_key(), ParamsOf(result.candidate()));
  if (!candidate) return true;
  Finding finding{*candidate, result.status(), score};
  if (result.status() == v1::TRIAL_STATUS_TIMED_OUT) {
    finding.timeout = absl::Seconds(result.timeout_seconds());
  }
  if (const auto known = positions_.find(*candidate); known != positions_.end()) {
    if (Supersedes(finding, results_[known->second])) results_[known->second] = finding;
    return true;
  }
  if (std::ssize(results_) >= kMostReportsOfStudy) return false;
  positions_[*candidate] = results_.size();
  results_.push_back(finding);
  return true;
}

void Findings::AddWinner(const wire::Winner& winner, double score) {
  if (winner.workload_id() != study_.workload().id) {
    has_other_versions_ = true;
    return;
  }
  const std::optional<Candidate> candidate =
      study_.Find(winner.candidate().strategy_key(), ParamsOf(winner.candidate()));
  if (!candidate) return;
  const bool complete = winner.progress() == wire::PROGRESS_COMPLETE;
  const bool repeated = std::ranges::any_of(champions_, [&](const Champion& known) {
    return known.candidate == *candidate && known.score == score &&
           known.results_before == results_.size();
  });
  if (repeated && (!complete || complete_count_ > 0)) return;
  champions_.push_back({*candidate, score, results_.size()});
  if (champions_.size() > kMostChampions) champions_.pop_front();
  ++winner_count_;
  if (complete) ++complete_count_;
  ongoing_ = winner.progress() == wire::PROGRESS_ONGOING;
}

const Finding* Findings::Find(const Candidate& candidate) const {
  const auto found = positions_.find(candidate);
  return found == positions_.end() ? nullptr : &results_[found->second];
}

bool Findings::Contradicts(const Champion& champion) const {
  const Finding* const finding = Find(champion.candidate);
  if (finding != nullptr && finding->status != v1::TRIAL_STATUS_OK) return true;
  // Earlier results have had their chance in its final. If they counted, one false time would bar
  // every winner for good.
  return std::ranges::any_of(
      std::span(results_).subspan(champion.results_before), [&](const Finding& later) {
        return later.score && champion.score > kWidestDisagreement * *later.score;
      });
}

Champions Findings::Best(const std::function<bool(const Champion&)>& credible) const {
  double fastest = std::numeric_limits<double>::infinity();
  std::vector<Champion> debuts;
  Champions found;
  for (const Champion& champion : champions_) {
    if (champion.score > kMachineSpread * fastest || Contradicts(champion) || !credible(champion)) {
      continue;
    }
    if (std::ranges::count(debuts, champion.candidate, &Champion::candidate) == 0) {
      debuts.push_back(champion);
    }
    if (champion.score > kMachineNoise * fastest) continue;
    fastest = std::min(fastest, champion.score);
    found.best = champion;
  }
  if (found.best && debuts.back().candidate != found.best->candidate &&
      debuts.back().score > kMachineNoise * fastest &&
      debuts.back().score <= kMachineSpread * fastest) {
    found.challenger = debuts.back();
  }
  return found;
}

}  // namespace hone::fleet
