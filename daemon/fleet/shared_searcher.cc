#include "daemon/fleet/shared_searcher.h"

#include <algorithm>
#include <utility>

#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr absl::Duration kWaitForNews = absl::Milliseconds(20);
constexpr int kMostRefusals = 16;  // In one proposal.
constexpr size_t kMostDeferred = 4096;

// Whoever searches on after a complete search, or in an edited workload, wants more than it gave.
size_t CountUncounted(const Findings& findings) {
  const bool afresh = findings.complete_count() > 0 || findings.has_other_versions();
  return afresh ? findings.results().size() : 0;
}

}  // namespace

SharedSearcher::SharedSearcher(std::unique_ptr<Searcher> inner, FleetSession& session,
                               const JobOptions& options, absl::Duration patience, Candidate first)
    : inner_(std::move(inner)),
      session_(session),
      options_(options),
      patience_(patience),
      first_(std::move(first)),
      complete_at_start_(session.findings().complete_count()),
      uncounted_(CountUncounted(session.findings())) {}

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
  Tell(candidate, score, /*counts=*/false);
}

bool SharedSearcher::Converged() const {
  return session_.findings().complete_count() > complete_at_start_ || inner_->Converged();
}

void SharedSearcher::Tell(const Candidate& candidate, std::optional<double> score, bool counts) {
  if (!told_.insert(candidate).second) return;
  deferred_.erase(candidate);
  if (counts) inner_->Delegate(candidate);
  inner_->Observe(candidate, score);
}

void SharedSearcher::Defer(const Candidate& candidate) {
  if (told_.contains(candidate) || running_.contains(candidate)) return;
  if (deferred_.insert(candidate).second) inner_->Delegate(candidate);
}

void SharedSearcher::Learn() {
  const std::vector<Finding>& results = session_.findings().results();
  for (; results_read_ < results.size(); ++results_read_) {
    const Finding& finding = results[results_read_];
    const bool counts = results_read_ >= uncounted_;
    if (const auto own = earlier_.find(finding.candidate); own != earlier_.end()) {
      Tell(finding.candidate, own->second, counts);
    } else if (finding.Binds(options_) && !running_.contains(finding.candidate)) {
      if (!told_.contains(finding.candidate)) held_up_since_ = absl::InfiniteFuture();
      Tell(finding.candidate, finding.score, counts);
    }
  }
  for (const auto& [candidate, score] : std::exchange(earlier_, {})) {
    Tell(candidate, score, /*counts=*/false);
  }
  for (const Candidate& candidate : session_.TakeClaimedElsewhere()) {
    if (deferred_.size() < kMostDeferred) Defer(candidate);
  }
}

bool SharedSearcher::Secure(const Candidate& candidate) {
  if (!session_.ClaimTrial(candidate)) return false;
  // A node releases a claim once its result is stored, which may not have come this far yet.
  session_.CatchUp();
  const Finding* const finding = session_.findings().Find(candidate);
  if (finding == nullptr || !finding->Binds(options_)) return true;
  session_.DropTrial(candidate);
  Tell(candidate, finding->score, /*counts=*/true);
  return false;
}

std::optional<Candidate> SharedSearcher::TakeOver() {
  for (const Candidate& candidate : std::vector(deferred_.begin(), deferred_.end())) {
    if (Secure(candidate)) return candidate;
  }
  return std::nullopt;
}

std::optional<Candidate> SharedSearcher::Pick() {
  if (std::optional<Candidate> abandoned = TakeOver()) return abandoned;
  for (int refusals = 0; refusals < kMostRefusals && !inner_exhausted_; ++refusals) {
    std::optional<Candidate> candidate = inner_->Propose();
    inner_exhausted_ = !candidate;
    if (!candidate || Secure(*candidate)) return candidate;
    Defer(*candidate);
    session_.Poll(absl::ZeroDuration());
    Learn();
  }
  return std::nullopt;
}

std::optional<Candidate> SharedSearcher::Propose() {
  session_.Poll(waiting_ ? kWaitForNews : absl::ZeroDuration());
  Learn();
  if (!std::exchange(started_, true)) Defer(first_);
  waiting_ = true;
  if (options_.early_stop && Converged()) return std::nullopt;
  std::optional<Candidate> candidate = Pick();
  if (candidate) {
    held_up_since_ = absl::InfiniteFuture();
  } else if (!deferred_.empty()) {
    held_up_since_ = std::min(held_up_since_, SteadyNow());
    if (SteadyNow() < held_up_since_ + patience_) return std::nullopt;
    candidate = *deferred_.begin();
  }
  waiting_ = !candidate && !inner_exhausted_;
  if (!candidate) return std::nullopt;
  deferred_.erase(*candidate);
  running_.insert(*candidate);
  return candidate;
}

}  // namespace hone::fleet
