#include "runtime/cuda/context.h"

#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hone::runtime::cuda {
namespace {

// In this mode a thread may allocate, load and poll while any thread captures a graph.
constexpr int kRelaxedCaptureMode = 2;

int DeviceAt(int ordinal) {
  int device = 0;
  HONE_CUDA(cuDeviceGet, &device, ordinal);
  return device;
}

int AttributeOf(int device, DeviceAttribute attribute) {
  int value = 0;
  HONE_CUDA(cuDeviceGetAttribute, &value, attribute, device);
  return value;
}

std::string UuidOf(int device) {
  std::array<char, 16> bytes{};
  HONE_CUDA(cuDeviceGetUuid, bytes.data(), device);
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

// Ordinals follow CUDA_VISIBLE_DEVICES, so they differ between processes.
int FindOrdinal(const v1::Device& wanted) {
  StartDriver();
  int count = 0;
  HONE_CUDA(cuDeviceGetCount, &count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    if (UuidOf(DeviceAt(ordinal)) == wanted.uuid()) return ordinal;
  }
  throw Unavailable(wanted.name() + " has gone; run `hone stop`, and try again");
}

}  // namespace

v1::Device Describe(int ordinal) {
  using enum DeviceAttribute;
  const int device = DeviceAt(ordinal);
  const auto get = [&](DeviceAttribute attribute) { return AttributeOf(device, attribute); };
  std::array<char, 256> name{};
  HONE_CUDA(cuDeviceGetName, name.data(), name.size() - 1, device);
  size_t memory_bytes = 0;
  HONE_CUDA(cuDeviceTotalMem, &memory_bytes, device);

  v1::Device info;
  info.set_name(ValidUtf8(name.data()));
  info.set_vendor("nvidia");
  info.set_type(v1::DEVICE_TYPE_GPU);
  info.set_platform("CUDA");
  info.set_language(v1::LANGUAGE_CUDA);
  info.set_driver_version(Api().version);
  info.set_uuid(UuidOf(device));
  info.set_pci_address(
      absl::StrFormat("%04x:%02x:%02x.0", get(kPciDomain), get(kPciBus), get(kPciDevice)));
  info.set_compute_capability(10 * get(kMajor) + get(kMinor));
  info.set_compute_units(get(kMultiprocessors));
  info.set_max_work_group_size(get(kMostThreads));
  info.set_local_memory_bytes(get(kMostSharedBytes));
  info.set_global_memory_bytes(static_cast<int64_t>(memory_bytes));
  info.set_max_allocation_bytes(static_cast<int64_t>(memory_bytes));
  info.set_wave_size(get(kWarpSize));
  return info;
}

Context::Scope::Scope(const Context& context) : capture_mode_(kRelaxedCaptureMode) {
  ContextHandle wanted = context.handle();
  Api().cuCtxGetCurrent(&previous_);
  has_switched_ = previous_ != wanted;
  if (has_switched_) Api().cuCtxSetCurrent(wanted);
  Api().cuThreadExchangeStreamCaptureMode(&capture_mode_);
}

Context::Scope::~Scope() {
  Api().cuThreadExchangeStreamCaptureMode(&capture_mode_);
  if (has_switched_) Api().cuCtxSetCurrent(previous_);
}

Context::~Context() {
  if (is_active()) Api().cuDevicePrimaryCtxRelease(device_);
}

ContextHandle Context::handle() const {
  if (is_active()) return handle_;
  const std::scoped_lock lock(mutex_);
  if (is_active()) return handle_;
  ordinal_ = FindOrdinal(info_);
  device_ = DeviceAt(ordinal_);
  ContextHandle retained = nullptr;
  HONE_CUDA(cuDevicePrimaryCtxRetain, &retained, device_);
  return handle_ = retained;
}

int Context::ordinal() const {
  handle();
  return ordinal_;
}

int Context::Attribute(DeviceAttribute attribute) const {
  handle();
  return AttributeOf(device_, attribute);
}

// Freeing waits for the commands that are queued, so none of them can outlive the memory.
Memory Context::Allocate(size_t size_bytes) const {
  const Scope scope(*this);
  Address address = 0;
  HONE_CUDA(cuMemAlloc, &address, size_bytes);
  return {Own(reinterpret_cast<void*>(address),
              [](void* start) { Api().cuMemFree(reinterpret_cast<Address>(start)); })};
}

std::shared_ptr<std::byte> Context::AllocatePinned(size_t size_bytes) const {
  constexpr unsigned kMappedForTheDevice = 2;
  const Scope scope(*this);
  void* start = nullptr;
  HONE_CUDA(cuMemHostAlloc, &start, size_bytes, kMappedForTheDevice);
  return Own(static_cast<std::byte*>(start), Api().cuMemFreeHost);
}

}  // namespace hone::runtime::cuda
