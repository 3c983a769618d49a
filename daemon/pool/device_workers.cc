#include "daemon/pool/device_workers.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/status.h"

namespace hone {
namespace {

// About what one builder takes of the host's memory, and with its context of a GPU's.
constexpr int64_t kBuilderBytes = 512 << 20;
// The builders together stay within this part of each memory.
constexpr int64_t kHostShare = 2;
constexpr int64_t kDeviceShare = 8;
// More than this outrun the one worker that checks and times.
constexpr int64_t kMostBuilders = 32;

}  // namespace

int BuilderCount(const v1::Device& device) {
  cpu_set_t allowed;
  int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  if (device.type() != v1::DEVICE_TYPE_CPU) {
    // One core feeds the device. A CPU device needs none set aside, since its builders pause.
    count = std::min(count - 1, device.global_memory_bytes() / kDeviceShare / kBuilderBytes);
  }
  count = std::min(count, sysconf(_SC_PHYS_PAGES) * getpagesize() / kHostShare / kBuilderBytes);
  return static_cast<int>(std::clamp<int64_t>(count, 1, kMostBuilders));
}

absl::StatusOr<v1::ListDevicesResponse> DiscoverDevices(const WorkerSettings& settings,
                                                        const std::stop_token& stop) {
  Worker worker(settings, std::nullopt);
  HONE_RETURN_IF_ERROR(worker.Start(stop));
  worker::Request request;
  request.set_list_devices(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        worker.Call(request, {.activity = "listing the OpenCL devices",
                                              .timeout = absl::Seconds(60),
                                              .stop = stop}));
  v1::ListDevicesResponse response;
  *response.mutable_devices() = reply.devices().devices();
  *response.mutable_notices() = reply.devices().notices();
  if (!reply.detail().empty()) response.add_notices(reply.detail());
  return response;
}

}  // namespace hone
