#include "daemon/pool/callers.h"

#include <chrono>
#include <ranges>
#include <thread>

#include "core/base/steady_clock.h"

namespace hone {
namespace {

// The card runs nothing else while a job waits for its caller.
constexpr absl::Duration kCallerPatience = absl::Minutes(10);
constexpr std::chrono::milliseconds kAttachmentPollInterval(50);

}  // namespace

absl::Status NoCallerError() {
  return absl::CancelledError(
      "this workload takes its data from the program that called hone.tune, which is not attached; "
      "run that program again, or have it save the workload");
}

bool AttachedCaller::is_overdue() const {
  return absl::ToInt64Seconds(SteadyClock()) > deadline_s_;
}

absl::Status AttachedCaller::Exchange(
    const std::stop_token& stop, const std::function<absl::Status(const CallerStream&)>& body) {
  const MutexLock lock(mutex_);
  if (stop.stop_requested()) return absl::CancelledError("the job was cancelled");
  if (!is_attached_) return NoCallerError();
  const std::stop_callback end_call(stop, stream_.cancel);
  deadline_s_ = absl::ToInt64Seconds(SteadyClock() + kCallerPatience);
  absl::Status status = body(stream_);
  if (is_overdue())
    status = absl::FailedPreconditionError("the caller took over ten minutes to answer");
  deadline_s_ = INT64_MAX;
  return status;
}

void AttachedCaller::Detach() {
  is_attached_ = false;
  const MutexLock await_exchange(mutex_);
}

void Callers::Serve(v1::CallerIntroduction introduction, const CallerStream& stream,
                    const std::function<bool()>& has_left) {
  const auto caller = std::make_shared<AttachedCaller>(std::move(introduction), stream);
  v1::AttachResponse welcome;
  // The caller is listed before it learns its id, and no question can come before that.
  caller
      ->Exchange({},
                 [&](const CallerStream& own) {
                   {
                     const MutexLock lock(mutex_);
                     welcome.set_caller_id(++last_id_);
                     by_id_[last_id_] = caller;
                   }
                   own.write(welcome);
                   return absl::OkStatus();
                 })
      .IgnoreError();
  while (!has_left() && !caller->is_overdue()) std::this_thread::sleep_for(kAttachmentPollInterval);
  stream.cancel();
  caller->Detach();
  const MutexLock lock(mutex_);
  by_id_.erase(welcome.caller_id());
}

std::shared_ptr<AttachedCaller> Callers::Find(const std::string& workload_id, int64_t id) {
  const MutexLock lock(mutex_);
  for (const auto& [own_id, caller] : std::views::reverse(by_id_)) {
    if (caller->introduction().workload() == workload_id && (id == 0 || id == own_id))
      return caller;
  }
  return nullptr;
}

}  // namespace hone
