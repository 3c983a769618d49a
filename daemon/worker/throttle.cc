#include "daemon/worker/throttle.h"

#include <dlfcn.h>

#include <cstdint>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"

namespace hone {
namespace {

// From cl_nv_device_attribute_query.
constexpr cl_device_info kPciBus = 0x4008;
constexpr cl_device_info kPciSlot = 0x4009;
constexpr cl_device_info kPciDomain = 0x400A;

// NVML's reasons: power cap, hardware slowdown, software and hardware thermal, power brake.
constexpr uint64_t kThrottleReasons = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;
constexpr absl::Duration kInterval = absl::Milliseconds(50);

std::string PciAddress(const cl::Device& device) {
  const auto query = [&](cl_device_info what) {
    cl_uint value = 0;
    clGetDeviceInfo(device(), what, sizeof value, &value, nullptr);
    return value;
  };
  return absl::StrFormat("%04x:%02x:%02x.0", query(kPciDomain), query(kPciBus), query(kPciSlot));
}

// Calls a function of NVML by name, and says whether it succeeded.
template <typename... Arguments>
bool Call(void* library, const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

ThrottleSensor::ThrottleSensor(const Context& context) {
  if (context.info.vendor() != "nvidia") return;
  watcher_ =
      std::jthread([this, address = PciAddress(context.device)](const std::stop_token& stop) {
        void* library =
            dlopen("libnvidia-ml.so.1", RTLD_NOW);  // Stays loaded until the process ends.
        void* gpu = nullptr;
        if (library == nullptr || !Call(library, "nvmlInit_v2") ||
            !Call(library, "nvmlDeviceGetHandleByPciBusId_v2", address.c_str(), &gpu)) {
          return;
        }
        uint64_t reasons = 0;
        while (!stop.stop_requested() &&
               Call(library, "nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons)) {
          state_ = (reasons & kThrottleReasons) != 0 ? 1 : 0;
          absl::SleepFor(kInterval);
        }
        state_ = -1;
      });
}

std::optional<bool> ThrottleSensor::Throttled() const {
  const int state = state_;
  if (state < 0) return std::nullopt;
  return state == 1;
}

}  // namespace hone
