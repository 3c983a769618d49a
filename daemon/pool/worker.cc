#include "daemon/pool/worker.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>

#include "core/base/log.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/pool/deadline.h"
#include "daemon/pool/replies.h"
#include "daemon/tuning/blame.h"

namespace hone {
namespace {

constexpr absl::Duration kStartTimeout = absl::Seconds(60);
constexpr absl::Duration kCompilerStartTime = absl::Seconds(3);
constexpr std::array<std::chrono::milliseconds, kMostAttempts - 1> kRetryWaits = {
    std::chrono::milliseconds(0), std::chrono::milliseconds(100), std::chrono::milliseconds(500)};
constexpr uintmax_t kLeastRoomBytes = 1 << 20;

bool IsUsable(const FileIdentity& folder) {
  std::error_code ignored;
  std::string probe = folder.path() / "probe-XXXXXX";
  const Descriptor file(mkostemp(probe.data(), O_CLOEXEC));
  const bool is_writable =
      file.valid() && unlink(probe.c_str()) == 0 && write(file.get(), "", 1) == 1;
  return folder.IsStillThere() && is_writable &&
         std::filesystem::space(folder.path(), ignored).available >= kLeastRoomBytes;
}

}  // namespace

void BuilderRegistry::Add(Worker& builder) {
  const MutexLock lock(mutex_);
  builders_.insert(&builder);
  builder.SetPaused(pause_count_ > 0);
}

void BuilderRegistry::Remove(Worker& builder) {
  const MutexLock lock(mutex_);
  builders_.erase(&builder);
}

void BuilderRegistry::CountPauses(int change) {
  const MutexLock lock(mutex_);
  pause_count_ += change;
  for (Worker* builder : builders_) builder->SetPaused(pause_count_ > 0);
}

bool AwaitRetry(int attempts_made, const std::stop_token& stop) {
  if (attempts_made >= kMostAttempts) return false;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, kRetryWaits[attempts_made - 1],
                                         [] { return false; });
  return !stop.stop_requested();
}

absl::Status Worker::SpawnIfAbsent() {
  if (process_ != nullptr) return absl::OkStatus();
  suffered_machines_fault_ = false;
  cache_folders_.clear();
  for (const std::filesystem::path& folder : settings_.cache_folders) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error) cache_folders_.emplace_back(folder);
  }
  HONE_ASSIGN_OR_RETURN(std::unique_ptr<Process> process,
                        Process::Spawn(settings_.program, settings_.environment, settings_.sandbox,
                                       settings_.arguments));
  {
    const MutexLock lock(mutex_);
    process_ = std::move(process);
    if (paused_at_) process_->Signal(SIGSTOP);
  }
  has_built_ = false;
  return absl::OkStatus();
}

absl::Status Worker::CallToStart(const worker::Request& request, const std::stop_token& stop) {
  const absl::StatusOr<worker::Reply> reply =
      Call(request, {.activity = "opening the device", .timeout = kStartTimeout, .stop = stop});
  if (reply.ok() && process_ != nullptr) return absl::OkStatus();
  Stop();  // Otherwise the next job would assume that the device is open.
  return reply.ok() ? absl::InternalError(reply->detail()) : reply.status();
}

absl::Status Worker::LoadDriver(const std::stop_token& stop) {
  HONE_RETURN_IF_ERROR(SpawnIfAbsent());
  if (!device_) return absl::OkStatus();
  worker::Request request;
  *request.mutable_load_driver() = *device_;
  return CallToStart(request, stop);
}

absl::Status Worker::Start(const std::stop_token& stop) {
  if (running()) return absl::OkStatus();
  HONE_RETURN_IF_ERROR(SpawnIfAbsent());
  is_running_ = true;
  if (!device_) return absl::OkStatus();
  worker::Request request;
  *request.mutable_open() = *device_;
  return CallToStart(request, stop);
}

void Worker::Stop() {
  is_running_ = false;
  std::unique_ptr<Process> ending;  // Its destructor waits for the process, outside the lock.
  const MutexLock lock(mutex_);
  ending.swap(process_);
}

void Worker::SetPaused(bool paused) {
  const MutexLock lock(mutex_);
  if (paused == paused_at_.has_value()) return;
  if (paused_at_) time_paused_ += SteadyClock() - *paused_at_;
  paused_at_ = paused ? std::optional(SteadyClock()) : std::nullopt;
  if (process_ != nullptr) process_->Signal(paused ? SIGSTOP : SIGCONT);
}

std::optional<int> Worker::DeviceUserId() {
  const MutexLock lock(mutex_);
  return process_ != nullptr && is_running_ ? std::optional(process_->id()) : std::nullopt;
}

absl::Duration Worker::ActiveClock() {
  const MutexLock lock(mutex_);
  return paused_at_.value_or(SteadyClock()) - time_paused_;
}

absl::StatusOr<worker::Reply> Worker::Call(const worker::Request& request,
                                           const CallLimits& limits) {
  if (limits.stop.stop_requested()) return absl::CancelledError("the job was cancelled");
  absl::Duration allowed = limits.timeout + limits.grace;
  if (limits.is_build && !std::exchange(has_built_, true)) allowed += kCompilerStartTime;
  Deadline deadline(*process_, ActiveClock(), allowed, limits.is_build);
  const Channel::WaitCheck wait_check = [&] {
    if (limits.stop.stop_requested()) return absl::CancelledError("the job was cancelled");
    const Deadline::State state = deadline.Poll(ActiveClock());
    if (state == Deadline::State::kPassed) return absl::DeadlineExceededError("");
    if (state == Deadline::State::kHeldUp) return absl::AbortedError(kWorkerWasStopped);
    if (state == Deadline::State::kStalled) return absl::AbortedError(kBuildHasStalled);
    const bool too_large =
        process_->ResidentBytes() > settings_.memory_cap_bytes + limits.buffer_bytes;
    return too_large ? absl::ResourceExhaustedError("") : absl::OkStatus();
  };
  process_->ClearErrors();
  worker::Reply reply;
  absl::Status status = process_->channel().Send(request, wait_check);
  if (status.ok()) status = process_->channel().Receive(reply, wait_check);
  if (status.ok()) status = SanitizeReply(request, reply);
  if (absl::IsCancelled(status)) {
    Stop();
    return status;
  }
  if (!status.ok()) reply = KillAndExplain(status, limits);
  reply.set_printed(process_->TakeOutput());
  MarkMachinesFault(reply);
  work_.set_kernel_ns(std::min(work_.kernel_ns(), INT64_MAX / 2) + reply.work().kernel_ns());
  work_.set_transfer_ns(std::min(work_.transfer_ns(), INT64_MAX / 2) + reply.work().transfer_ns());
  work_.set_launch_count(work_.launch_count() + reply.work().launch_count());
  work_.set_run_count(work_.run_count() + reply.work().run_count());
  if (reply.tainted()) {
    Stop();
    ++*settings_.restart_count;
    Log(Severity::kInfo, "worker_replaced",
        {{"activity", limits.activity}, {"cause", FirstLine(reply.detail())}});
  }
  if (reply.error_code() != 0) {
    return absl::Status(static_cast<absl::StatusCode>(reply.error_code()), reply.detail());
  }
  return reply;
}

void Worker::MarkMachinesFault(worker::Reply& reply) {
  const bool failed = reply.error_code() != 0 || reply.status() > v1::TRIAL_STATUS_OK;
  const v1::TrialStatus status =
      reply.error_code() != 0 ? v1::TRIAL_STATUS_CRASHED : reply.status();
  if (failed && IsMachinesFault(status, kCacheIsUnusable) &&
      !std::ranges::all_of(cache_folders_, IsUsable)) {
    reply.set_detail(absl::StrCat(kCacheIsUnusable, ": ", reply.detail()));
  }
  suffered_machines_fault_ = failed && IsMachinesFault(status, reply.detail());
  reply.set_machines_fault(suffered_machines_fault_);
  if (suffered_machines_fault_) reply.set_tainted(true);
}

worker::Reply Worker::KillAndExplain(const absl::Status& failure, const CallLimits& limits) {
  const std::string ending = process_->Reap();
  worker::Reply reply;
  reply.set_tainted(true);
  reply.set_status(v1::TRIAL_STATUS_CRASHED);
  reply.set_may_be_inherited(!absl::IsDeadlineExceeded(failure));
  std::string& detail = *reply.mutable_detail();
  if (absl::IsDeadlineExceeded(failure)) {
    reply.set_status(v1::TRIAL_STATUS_TIMED_OUT);
    detail = absl::StrCat(limits.activity, " did not end within ",
                          absl::FormatDuration(limits.timeout), "; --timeout allows longer");
  } else if (absl::IsResourceExhausted(failure)) {
    detail = absl::StrCat(limits.activity, kPassedMemoryCap, settings_.memory_cap_bytes >> 20,
                          " MiB; honed --worker-memory raises it, and --retry-failed tries again");
  } else if (absl::IsAborted(failure)) {
    detail = absl::StrCat(limits.activity, " was held up: ", failure.message());
  } else if (absl::IsDataLoss(failure)) {
    detail = absl::StrCat(limits.activity, " corrupted the worker: ", failure.message());
  } else {
    detail = absl::StrCat(limits.activity, " ended the worker with ", ending);
  }
  if (const std::string errors = process_->Errors(); !errors.empty()) detail += "\n" + errors;
  return reply;
}

absl::StatusOr<worker::Reply> CallNewWorker(const WorkerSettings& settings,
                                            const std::optional<v1::Device>& device,
                                            const worker::Request& request, const char* activity,
                                            const std::stop_token& stop) {
  Worker worker(settings, device);
  HONE_RETURN_IF_ERROR(worker.Start(stop));
  return worker.Call(request, {.activity = activity, .timeout = absl::Minutes(1), .stop = stop});
}

absl::StatusOr<v1::Binary> CompileInNewWorker(const WorkerSettings& settings,
                                              const v1::Device& device, const v1::Plan& plan,
                                              const std::stop_token& stop) {
  worker::Request request;
  *request.mutable_compile()->mutable_device() = device;
  *request.mutable_compile()->mutable_plan() = plan;
  HONE_ASSIGN_OR_RETURN(worker::Reply reply,
                        CallNewWorker(settings, {}, request, "the build", stop));
  if (!reply.has_binary()) return absl::FailedPreconditionError(reply.detail());
  return std::move(*reply.mutable_binary());
}

}  // namespace hone
