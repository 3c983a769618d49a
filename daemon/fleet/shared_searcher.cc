#include "daemon/fleet/shared_searcher.h"

#include <algorithm>
#include <utility>

#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr absl::Duration kWaitForReports = absl::Milliseconds(20);
constexpr int kMostRefusals = 16;  // The most claims that one proposal may be refused.
constexpr size_t kMostDeferred = 4096;

// After a complete search or an edit, earlier results do not count towards convergence.
size_t CountStaleResults(const StudyReports& reports) {
  const bool afresh = reports.complete_count() > 0 || reports.has_other_versions();
  return afresh ? reports.results().size() : 0;
}

}  // namespace

SharedSearcher::SharedSearcher(std::unique_ptr<Searcher> inner, FleetSession& session,
                               const JobOptions& options, absl::Duration longest_wait,
                               Candidate first)
    : inner_(std::move(inner)),
      session_(session),
      options_(options),
      longest_wait_(longest_wait),
      first_(std::move(first)),
      complete_at_start_(session.reports().complete_count()),
      stale_count_(CountStaleResults(session.reports())) {}

void SharedSearcher::Reserve(const Candidate& candidate) {
  running_.insert(candidate);
  inner_->Reserve(candidate);
}

void SharedSearcher::Observe(const Candidate& candidate, std::optional<double> score) {
  if (running_.erase(candidate) > 0) {
    session_.DropTrial(candidate);
  } else if (!started_) {
    earlier_[candidate] = score;
    return;
  }
  PassOn(candidate, score, /*counts=*/false);
}

bool SharedSearcher::Converged() const {
  return session_.reports().complete_count() > complete_at_start_ || inner_->Converged();
}

void SharedSearcher::PassOn(const Candidate& candidate, std::optional<double> score, bool counts) {
  if (!passed_on_.insert(candidate).second) return;
  deferred_.erase(candidate);
  if (counts) inner_->Delegate(candidate);
  inner_->Observe(candidate, score);
}

void SharedSearcher::Defer(const Candidate& candidate) {
  if (passed_on_.contains(candidate) || running_.contains(candidate)) return;
  if (deferred_.insert(candidate).second) inner_->Delegate(candidate);
}

void SharedSearcher::PassOnReports() {
  const std::vector<ReportedResult>& results = session_.reports().results();
  for (; results_read_ < results.size(); ++results_read_) {
    const ReportedResult& result = results[results_read_];
    const bool counts = results_read_ >= stale_count_;
    if (const auto own = earlier_.find(result.candidate); own != earlier_.end()) {
      PassOn(result.candidate, own->second, counts);
    } else if (result.IsConclusiveFor(options_) && !running_.contains(result.candidate)) {
      if (!passed_on_.contains(result.candidate)) blocked_since_ = absl::InfiniteFuture();
      PassOn(result.candidate, result.score, counts);
    }
  }
  for (const auto& [candidate, score] : std::exchange(earlier_, {})) {
    PassOn(candidate, score, /*counts=*/false);
  }
  for (const Candidate& candidate : session_.TakeClaimedElsewhere()) {
    if (deferred_.size() < kMostDeferred) Defer(candidate);
  }
}

bool SharedSearcher::ClaimIfUntried(const Candidate& candidate) {
  if (!session_.ClaimTrial(candidate)) return false;
  // A node releases a claim once the broker has its result, but that may not have arrived here yet.
  session_.CatchUp();
  const ReportedResult* const result = session_.reports().Find(candidate);
  if (result == nullptr || !result->IsConclusiveFor(options_)) return true;
  session_.DropTrial(candidate);
  PassOn(candidate, result->score, /*counts=*/true);
  return false;
}

std::optional<Candidate> SharedSearcher::TakeOver() {
  for (const Candidate& candidate : std::vector(deferred_.begin(), deferred_.end())) {
    if (ClaimIfUntried(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<Candidate> SharedSearcher::Pick() {
  if (std::optional<Candidate> abandoned = TakeOver()) return abandoned;
  for (int refusals = 0; refusals < kMostRefusals && !inner_exhausted_; ++refusals) {
    std::optional<Candidate> candidate = inner_->Propose();
    inner_exhausted_ = !candidate;
    if (!candidate || ClaimIfUntried(*candidate)) return candidate;
    Defer(*candidate);
    session_.Poll(absl::ZeroDuration());
    PassOnReports();
  }
  return std::nullopt;
}

std::optional<Candidate> SharedSearcher::Propose() {
  session_.Poll(waiting_ ? kWaitForReports : absl::ZeroDuration());
  PassOnReports();
  if (!std::exchange(started_, true)) Defer(first_);
  waiting_ = true;
  if (options_.early_stop && Converged()) return std::nullopt;
  std::optional<Candidate> candidate = Pick();
  if (candidate) {
    blocked_since_ = absl::InfiniteFuture();
  } else if (!deferred_.empty()) {
    blocked_since_ = std::min(blocked_since_, SteadyNow());
    if (SteadyNow() < blocked_since_ + longest_wait_) return std::nullopt;
    candidate = *deferred_.begin();
  }
  waiting_ = !candidate && !inner_exhausted_;
  if (!candidate) return std::nullopt;
  deferred_.erase(*candidate);
  running_.insert(*candidate);
  return candidate;
}

}  // namespace hone::fleet
