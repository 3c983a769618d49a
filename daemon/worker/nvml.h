#ifndef HONE_DAEMON_WORKER_NVML_H_
#define HONE_DAEMON_WORKER_NVML_H_

#include <optional>
#include <string>
#include <vector>

#include "hone/worker/worker.pb.h"

namespace hone {

// One GPU as NVIDIA's management library sees it. The library is loaded at run time, and stays
// loaded until the process ends.
class Nvml {
 public:
  // Needs no driver but its own. Absent where the library is missing or does not know it.
  static std::optional<Nvml> Open(const v1::Device& device);
  // Does ahead the part of Open() that needs no device.
  static void Preload() { Load(); }

  // Whether it is holding its clocks down for power or heat.
  std::optional<bool> Throttled() const;
  // The energy used since the driver was loaded. It advances in steps, 20 to 100 ms apart.
  std::optional<double> Joules() const;
  // The processes that hold a compute context.
  std::optional<std::vector<worker::DeviceUser>> DeviceUsers() const;

 private:
  Nvml() = default;
  // The result has no GPU yet.
  static std::optional<Nvml> Load();
  template <typename... Arguments>
  int Call(const char* name, Arguments... arguments) const;

  void* library_ = nullptr;
  void* gpu_ = nullptr;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_NVML_H_
