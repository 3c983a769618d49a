#ifndef HONE_DAEMON_WORKER_DEVICE_CONTEXT_H_
#define HONE_DAEMON_WORKER_DEVICE_CONTEXT_H_

#include <memory>
#include <set>
#include <span>
#include <utility>

#include "absl/time/time.h"
#include "hone/worker/worker.pb.h"
#include "runtime/backend.h"
#include "runtime/module_cache.h"
#include "runtime/stopwatch.h"

namespace hone {

// A worker's open device, with its one queue and all else that outlasts a study.
class DeviceContext {
 public:
  explicit DeviceContext(std::unique_ptr<runtime::Device> device)
      : device_(std::move(device)),
        queue_(device_->MakeQueue()),
        stopwatch_(*device_, *queue_),
        modules_(device_->compiler(), kKeptModules) {}

  const v1::Device& info() const { return device_->info(); }
  runtime::Device& device() { return *device_; }
  runtime::Queue& queue() { return *queue_; }
  runtime::Stopwatch& stopwatch() { return stopwatch_; }
  runtime::ModuleCache& modules() { return modules_; }
  // A worker that only builds never makes one.
  runtime::Inspector& inspector() {
    if (inspector_ == nullptr) inspector_ = device_->MakeInspector(*queue_);
    return *inspector_;
  }

  // Builds and launches the inspector's kernels for this type, so that no deadline pays for that.
  void WarmUpInspector(v1::ElementType type);
  // The same for the kernel that poisons local memory, if a plan uses any.
  void WarmUpLocalPoison(int64_t size_bytes);

  // These two wait for the transfer, and count its time.
  void Write(const runtime::Memory& to, size_t offset_bytes, std::span<const std::byte> from);
  void Read(const runtime::Memory& from, size_t offset_bytes, std::span<std::byte> to);

  void CountTransfers(absl::Duration time);
  void CountRuns(int64_t run_count, int64_t launch_count, absl::Duration kernel_time);
  // What has been counted since the last call.
  worker::DeviceWork TakeWork() { return std::exchange(work_, {}); }

 private:
  // As many as the daemon keeps loaded, so that a study at other sizes need build none of them.
  static constexpr size_t kKeptModules = 300;

  const std::unique_ptr<runtime::Device> device_;
  const std::unique_ptr<runtime::Queue> queue_;
  runtime::Stopwatch stopwatch_;
  runtime::ModuleCache modules_;
  std::unique_ptr<runtime::Inspector> inspector_;
  worker::DeviceWork work_;
  std::set<v1::ElementType> warm_types_;
  bool has_poisoned_local_memory_ = false;
};

// The fault of a plan during whose run the device failed.
runtime::CandidateFault CrashFault(const runtime::DeviceError& error);
// The fault of a plan whose own `buffers` could not be allocated.
runtime::CandidateFault NoRoomFault(const char* buffers, const runtime::DeviceError& error);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_DEVICE_CONTEXT_H_
