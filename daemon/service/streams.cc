#include "daemon/service/streams.h"

#include "absl/strings/str_cat.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone {

Streams::Streams(size_t most, absl::Duration patience)
    : most_(most),
      patience_(patience),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

absl::Status Streams::Run(std::function<void()> cancel,
                          const std::function<absl::Status(const Transfer&)>& body) {
  std::unique_lock lock(mutex_);
  if (calls_.size() >= most_) {
    return absl::ResourceExhaustedError(
        absl::StrCat(most_, " streaming calls are open, the limit"));
  }
  const auto call = calls_.insert(calls_.end(), {std::move(cancel)});
  changed_.notify_all();
  lock.unlock();
  const auto set_deadline = [&](std::optional<absl::Time> deadline) {
    const std::scoped_lock guard(mutex_);
    call->deadline = deadline;
  };
  absl::Status status = body([&](const std::function<bool()>& transfer) {
    set_deadline(SteadyNow() + patience_);
    const bool done = transfer();
    set_deadline(std::nullopt);
    return done;
  });
  lock.lock();
  calls_.erase(call);
  return status;
}

void Streams::Watch(const std::stop_token& stop) {
  constexpr int kLooksPerPatience = 10;
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !calls_.empty(); }) && !stop.stop_requested()) {
    for (const Call& call : calls_) {
      if (call.deadline && *call.deadline < SteadyNow()) call.cancel();
    }
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(patience_ / kLooksPerPatience),
                      [] { return false; });
  }
}

}  // namespace hone
