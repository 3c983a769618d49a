#include "daemon/scheduler/shared_job.h"

#include <algorithm>

namespace hone {
namespace {

constexpr size_t kRecentEvents = 256;

}  // namespace

void SharedJob::Publish(const v1::JobProgress& progress) {
  const std::scoped_lock lock(mutex_);
  recent_.push_back(progress);
  if (recent_.size() > kRecentEvents) recent_.pop_front();
  ++published_;
  changed_.notify_all();
}

void SharedJob::Finish(absl::StatusOr<v1::TuneResult> result) {
  const std::scoped_lock lock(mutex_);
  result_ = std::move(result);
  changed_.notify_all();
}

bool SharedJob::Join(bool detach) {
  const std::scoped_lock lock(mutex_);
  if (result_ || stop_.stop_requested()) return false;
  ++followers_;
  detached_ = detached_ || detach;
  return true;
}

void SharedJob::Leave() {
  const std::scoped_lock lock(mutex_);
  if (--followers_ == 0 && !detached_) Cancel();
}

bool SharedJob::detached() {
  const std::scoped_lock lock(mutex_);
  return detached_;
}

SharedJob::News SharedJob::Await(int64_t& cursor, absl::Duration wait) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoNanoseconds(wait),
                    [&] { return result_ || published_ > cursor; });
  const int64_t unseen = std::min(published_ - cursor, std::ssize(recent_));
  cursor = published_;
  return {{recent_.end() - unseen, recent_.end()}, result_};
}

absl::Status Ticket::AwaitEnd(const std::function<bool()>& caller_left) {
  while (!caller_left()) {
    const SharedJob::News news = Await(absl::Milliseconds(50));
    if (news.result) return news.result->status();
  }
  return absl::CancelledError("the call was cancelled");
}

}  // namespace hone
