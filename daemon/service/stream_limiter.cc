#include "daemon/service/stream_limiter.h"

#include "absl/strings/str_cat.h"
#include "core/base/periodic.h"
#include "core/base/steady_clock.h"

namespace hone {

StreamLimiter::StreamLimiter(size_t most_calls, absl::Duration stall_timeout)
    : most_calls_(most_calls), stall_timeout_(stall_timeout) {
  const std::chrono::milliseconds interval = absl::ToChronoMilliseconds(stall_timeout / 10);
  watcher_ = RunPeriodically(interval, interval, [this](const std::stop_token& /*stop*/) {
    const MutexLock lock(mutex_);
    for (const OpenCall& call : calls_) {
      if (call.deadline < SteadyClock()) call.cancel();
    }
  });
}

absl::Status StreamLimiter::Run(std::function<void()> cancel,
                                const std::function<absl::Status(const Transfer&)>& body) {
  MutexLock lock(mutex_);
  if (calls_.size() >= most_calls_) {
    return absl::ResourceExhaustedError(
        absl::StrCat(most_calls_, " streaming calls are open, the limit"));
  }
  const auto call = calls_.insert(calls_.end(), {std::move(cancel)});
  lock.unlock();
  const auto set_deadline = [&](absl::Duration deadline) {
    const MutexLock guard(mutex_);
    call->deadline = deadline;
  };
  absl::Status status = body([&](const std::function<bool()>& transfer) {
    set_deadline(SteadyClock() + stall_timeout_);
    const bool done = transfer();
    set_deadline(absl::InfiniteDuration());
    return done;
  });
  lock.lock();
  calls_.erase(call);
  return status;
}

}  // namespace hone
