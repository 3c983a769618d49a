#include "daemon/worker/device_context.h"

#include "absl/strings/str_cat.h"
#include "core/workload/data/element.h"

namespace hone {

void DeviceContext::WarmUpInspector(v1::ElementType type) {
  if (!warm_types_.insert(type).second) return;
  v1::Buffer layout;
  layout.set_type(type);
  layout.set_size_bytes(ElementOf(type).size_bytes);
  const runtime::Memory memory = device_->Allocate(layout.size_bytes());
  inspector().Poison(layout, memory, {}, 0, 0);
  inspector().Compare(layout, runtime::CompareMode::kBits, memory, memory);
  inspector().Checksum(layout, memory).get();
}

void DeviceContext::WarmUpLocalPoison(int64_t size_bytes) {
  if (size_bytes == 0 || std::exchange(has_poisoned_local_memory_, true)) return;
  inspector().PoisonLocalMemory(size_bytes, 0);
  queue_->Finish();
}

void DeviceContext::Write(const runtime::Memory& to, size_t offset_bytes,
                          std::span<const std::byte> from) {
  runtime::Event done;
  queue_->Write(to, offset_bytes, from, {.done = &done, .blocks = true});
  device_->Wait({&done, 1});
  CountTransfers(device_->Elapsed(done, done));
}

void DeviceContext::Read(const runtime::Memory& from, size_t offset_bytes,
                         std::span<std::byte> to) {
  runtime::Event done;
  queue_->Read(from, offset_bytes, to, {.done = &done, .blocks = true});
  CountTransfers(device_->Elapsed(done, done));
}

void DeviceContext::CountTransfers(absl::Duration time) {
  work_.set_transfer_ns(work_.transfer_ns() + absl::ToInt64Nanoseconds(time));
}

void DeviceContext::CountRuns(int64_t run_count, int64_t launch_count, absl::Duration kernel_time) {
  work_.set_run_count(work_.run_count() + run_count);
  work_.set_launch_count(work_.launch_count() + launch_count);
  work_.set_kernel_ns(work_.kernel_ns() + absl::ToInt64Nanoseconds(kernel_time));
}

runtime::CandidateFault CrashFault(const runtime::DeviceError& error) {
  return {
      v1::TRIAL_STATUS_CRASHED,
      absl::StrCat("the device failed while it ran, as it does on a bad address: ", error.what()),
      runtime::CandidateFault::Damage::kProcess};
}

runtime::CandidateFault NoRoomFault(const char* buffers, const runtime::DeviceError& error) {
  return {v1::TRIAL_STATUS_LAUNCH_FAILED, absl::StrCat(buffers, " do not fit: ", error.what()),
          runtime::CandidateFault::Damage::kProcess};
}

}  // namespace hone
