#include "daemon/pool/device_finder.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "core/base/status.h"

namespace hone {
namespace {

// NVIDIA's driver takes 0.1 s to set up a GPU that no process has open. A job often follows the
// listing, so the worker that has done that stays until the job's own have started.
constexpr std::chrono::seconds kStay(2);

}  // namespace

absl::StatusOr<v1::ListDevicesResponse> DeviceFinder::Find(const std::stop_token& stop) {
  auto worker = std::make_unique<Worker>(settings_, std::nullopt);
  HONE_RETURN_IF_ERROR(worker->Start(stop));
  worker::Request request;
  request.set_list_devices(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        worker->Call(request, {.activity = "listing the OpenCL devices",
                                               .timeout = absl::Minutes(1),
                                               .stop = stop}));
  v1::ListDevicesResponse response;
  *response.mutable_devices() = reply.devices().devices();
  *response.mutable_notices() = reply.devices().notices();
  *response.mutable_unavailable() = reply.devices().unavailable();
  if (!reply.detail().empty()) response.add_notices(reply.detail());
  if (std::ranges::count(response.devices(), v1::DEVICE_TYPE_GPU, &v1::Device::type) > 0) {
    keeper_ = std::jthread([worker = std::move(worker)](const std::stop_token& ending) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, ending, kStay, [] { return false; });
      worker->Stop();
    });
  }
  return response;
}

}  // namespace hone
