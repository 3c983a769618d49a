#include "daemon/tuning/proposer.h"

#include <algorithm>
#include <cmath>

namespace hone {

Proposer::Proposer(std::unique_ptr<Searcher> searcher)
    : searcher_(std::move(searcher)),
      thread_([this](const std::stop_token& stop) { Work(stop); }) {}

void Proposer::Observe(const Observation& observation) {
  const auto& [candidate, score, long_run] = observation;
  const std::scoped_lock lock(mutex_);
  observations_.push_back(observation);
  if (!score) return;
  constexpr double kClearGain = 1.02;
  double& best = best_scores_.try_emplace(candidate.strategy, HUGE_VAL).first->second;
  if (*score * kClearGain < best) {
    has_unread_gain_ = true;
    converged_ = false;
  }
  best = std::min(best, *score);
}

std::vector<Candidate> Proposer::Take(int count, int least) {
  std::unique_lock lock(mutex_);
  wanted_ = count;
  waiting_ = false;
  changed_.notify_all();
  changed_.wait(lock, [&] { return exhausted_ || waiting_ || std::ssize(ready_) >= least; });
  const auto end = ready_.begin() + std::min<ptrdiff_t>(count, std::ssize(ready_));
  std::vector<Candidate> taken(ready_.begin(), end);
  ready_.erase(ready_.begin(), end);
  wanted_ -= static_cast<int>(taken.size());
  return taken;
}

bool Proposer::Converged() {
  const std::scoped_lock lock(mutex_);
  return converged_;
}

bool Proposer::Exhausted() {
  const std::scoped_lock lock(mutex_);
  return exhausted_ && ready_.empty();
}

void Proposer::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto is_wanted = [&] { return !exhausted_ && std::ssize(ready_) < wanted_; };
  while (changed_.wait(lock, stop, is_wanted) && !stop.stop_requested()) {
    const std::vector<Observation> observations = std::exchange(observations_, {});
    has_unread_gain_ = false;
    lock.unlock();
    for (const auto& [candidate, score, long_run] : observations) {
      searcher_->Observe(candidate, score);
      if (long_run) searcher_->NoteLongRun(candidate, absl::ToDoubleSeconds(*long_run));
    }
    std::optional<Candidate> proposal = searcher_->Propose();
    const bool converged = searcher_->Converged();
    lock.lock();
    converged_ = converged && !has_unread_gain_;
    waiting_ = !proposal && searcher_->Waiting();
    exhausted_ = !proposal && !waiting_;
    if (proposal) ready_.push_back(*std::move(proposal));
    changed_.notify_all();
  }
}

}  // namespace hone
