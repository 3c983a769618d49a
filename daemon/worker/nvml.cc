#include "daemon/worker/nvml.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

#include "absl/time/clock.h"

namespace hone {
namespace {

constexpr int kNvmlSuccess = 0;
constexpr int kNvmlNotFound = 6;
constexpr int kNvmlNoFunction = 13;

// NVML's reasons: power cap, hardware slowdown, software and hardware thermal, power brake.
constexpr uint64_t kThrottleReasons = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

constexpr unsigned kMostRecords = 1024;
// A process is busy if the driver has seen it run anything within this time.
constexpr absl::Duration kBusyWindow = absl::Seconds(2);

// As nvmlProcessInfo_v2_t and nvmlProcessUtilizationSample_t.
struct NvmlProcess {
  unsigned pid;
  uint64_t memory_bytes;
  unsigned gpu_instance, compute_instance;
};
struct NvmlUtilization {
  unsigned pid;
  uint64_t unix_micros;
  unsigned compute_percent, memory_percent, encoder_percent, decoder_percent;
};

}  // namespace

template <typename... Arguments>
int Nvml::Call(const char* name, Arguments... arguments) const {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
  return function == nullptr ? kNvmlNoFunction : function(arguments...);
}

std::optional<Nvml> Nvml::Load() {
  Nvml nvml;
  nvml.library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (nvml.library_ == nullptr || nvml.Call("nvmlInit_v2") != kNvmlSuccess) return std::nullopt;
  return nvml;
}

std::optional<Nvml> Nvml::Open(const v1::Device& device) {
  std::optional<Nvml> nvml = Load();
  if (!nvml || nvml->Call("nvmlDeviceGetHandleByPciBusId_v2", device.pci_address().c_str(),
                          &nvml->gpu_) != kNvmlSuccess) {
    return std::nullopt;
  }
  // The address of a MIG slice is that of the whole card, whose energy and users are not the
  // slice's.
  unsigned mig_mode = 0;
  unsigned next_mig_mode = 0;
  nvml->Call("nvmlDeviceGetMigMode", nvml->gpu_, &mig_mode, &next_mig_mode);
  return mig_mode == 0 ? nvml : std::nullopt;
}

std::optional<bool> Nvml::Throttled() const {
  uint64_t reasons = 0;
  if (Call("nvmlDeviceGetCurrentClocksThrottleReasons", gpu_, &reasons) != kNvmlSuccess)
    return std::nullopt;
  return (reasons & kThrottleReasons) != 0;
}

std::optional<double> Nvml::Joules() const {
  uint64_t millijoules = 0;
  if (Call("nvmlDeviceGetTotalEnergyConsumption", gpu_, &millijoules) != kNvmlSuccess) {
    return std::nullopt;
  }
  return static_cast<double>(millijoules) / 1000;
}

std::optional<std::vector<worker::DeviceUser>> Nvml::DeviceUsers() const {
  std::vector<NvmlProcess> processes(kMostRecords);
  unsigned count = kMostRecords;
  if (Call("nvmlDeviceGetComputeRunningProcesses_v3", gpu_, &count, processes.data()) !=
      kNvmlSuccess) {
    return std::nullopt;
  }
  processes.resize(count);

  std::vector<NvmlUtilization> samples(kMostRecords);
  count = kMostRecords;
  const int sampled = Call("nvmlDeviceGetProcessUtilization", gpu_, samples.data(), &count,
                           static_cast<uint64_t>(absl::ToUnixMicros(absl::Now() - kBusyWindow)));
  samples.resize(sampled == kNvmlSuccess ? count : 0);
  const bool can_tell = sampled == kNvmlSuccess || sampled == kNvmlNotFound;

  std::vector<worker::DeviceUser> device_users;
  for (const NvmlProcess& process : processes) {
    worker::DeviceUser& user = device_users.emplace_back();
    user.set_process_id(static_cast<int32_t>(process.pid));
    user.set_busy(!can_tell || std::ranges::any_of(samples, [&](const NvmlUtilization& sample) {
      return sample.pid == process.pid && sample.compute_percent > 0;
    }));
  }
  return device_users;
}

}  // namespace hone
