#include "daemon/scheduler/shared_job.h"

#include <algorithm>
#include <vector>

namespace hone {

void SharedJob::Publish(const v1::JobProgress& progress) {
  constexpr size_t kMostRecentEvents = 256;
  const MutexLock lock(mutex_);
  recent_.push_back(progress);
  if (recent_.size() > kMostRecentEvents) recent_.pop_front();
  ++published_count_;
  changed_.notify_all();
}

void SharedJob::Finish(absl::StatusOr<v1::TuneResult> result) {
  const MutexLock lock(mutex_);
  result_ = std::move(result);
  changed_.notify_all();
}

bool SharedJob::Join(bool detach) {
  const MutexLock lock(mutex_);
  if (result_ || stop_.stop_requested()) return false;
  ++follower_count_;
  detached_ = detached_ || detach;
  return true;
}

bool SharedJob::detached() {
  const MutexLock lock(mutex_);
  return detached_;
}

JobFollower::~JobFollower() {
  if (shared_ == nullptr) return;
  const MutexLock lock(shared_->mutex_);
  if (--shared_->follower_count_ == 0 && !shared_->detached_) shared_->Cancel();
}

absl::StatusOr<v1::TuneResult> JobFollower::AwaitResult(
    const std::function<bool()>& caller_left,
    const std::function<void(const v1::JobProgress&)>& on_progress) const {
  constexpr std::chrono::milliseconds kCallerPollInterval(50);
  SharedJob& job = *shared_;
  for (int64_t seen = 0; !caller_left();) {
    MutexLock lock(job.mutex_);
    if (!job.result_ && job.published_count_ == seen) {
      job.changed_.wait_for(lock, kCallerPollInterval);
    }
    const int64_t unseen = std::min(job.published_count_ - seen, std::ssize(job.recent_));
    const std::vector<v1::JobProgress> events(job.recent_.end() - unseen, job.recent_.end());
    std::optional<absl::StatusOr<v1::TuneResult>> result = job.result_;
    seen = job.published_count_;
    lock.unlock();
    if (on_progress) std::ranges::for_each(events, on_progress);
    if (result) return *std::move(result);
  }
  return absl::CancelledError("the call was cancelled");
}

}  // namespace hone
