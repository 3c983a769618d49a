#include "daemon/fleet/findings.h"

#include <algorithm>
#include <limits>

namespace hone::fleet {
namespace {

constexpr size_t kMostChampions = 64;

// A later report may be of a recheck or a retry. But one job's short timeout undoes nothing.
bool Supersedes(const Finding& later, const Finding& earlier) {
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
  if (report.has_result()) return AddResult(report.result());
  AddWinner(report.winner());
  return true;
}

bool Findings::AddResult(const wire::Result& result) {
  const std::optional<Candidate> candidate =
      study_.Find(result.candidate().strategy_key(), ParamsOf(result.candidate()));
  if (!candidate) return true;
  Finding finding{*candidate, result.status()};
  if (result.has_seconds()) finding.seconds = result.seconds();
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

void Findings::AddWinner(const wire::Winner& winner) {
  if (winner.workload_id() != study_.workload().id) {
    has_other_versions_ = true;
    return;
  }
  const std::optional<Candidate> candidate =
      study_.Find(winner.candidate().strategy_key(), ParamsOf(winner.candidate()));
  if (!candidate) return;
  const bool complete = winner.progress() == wire::PROGRESS_COMPLETE;
  const bool repeated = std::ranges::any_of(champions_, [&](const Champion& known) {
    return known.candidate == *candidate && known.seconds == winner.seconds() &&
           known.results_before == results_.size();
  });
  if (repeated && (!complete || complete_count_ > 0)) return;
  champions_.push_back({*candidate, winner.seconds(), results_.size()});
  if (champions_.size() > kMostChampions) champions_.pop_front();
  ++winner_count_;
  if (complete) ++complete_count_;
  ongoing_ = winner.progress() == wire::PROGRESS_ONGOING;
}

const Finding* Findings::Find(const Candidate& candidate) const {
  const auto found = positions_.find(candidate);
  return found == positions_.end() ? nullptr : &results_[found->second];
}

std::optional<Champion> Findings::Best(const std::function<bool(const Champion&)>& credible) const {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  double fastest_result = kNever;
  for (const Finding& finding : results_) {
    fastest_result = std::min(fastest_result, finding.seconds.value_or(kNever));
  }
  double fastest = kNever;
  std::optional<Champion> best;
  for (const Champion& champion : champions_) {
    const Finding* const finding = Find(champion.candidate);
    if ((finding != nullptr && finding->status != v1::TRIAL_STATUS_OK) ||
        champion.seconds > kWidestDisagreement * fastest_result ||
        champion.seconds > kMachineNoise * fastest || !credible(champion)) {
      continue;
    }
    fastest = std::min(fastest, champion.seconds);
    best = champion;
  }
  return best;
}

}  // namespace hone::fleet
