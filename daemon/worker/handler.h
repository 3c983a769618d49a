#ifndef HONE_DAEMON_WORKER_HANDLER_H_
#define HONE_DAEMON_WORKER_HANDLER_H_

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "daemon/worker/harness.h"
#include "daemon/worker/loaded_plan.h"
#include "daemon/worker/nvml.h"
#include "daemon/worker/throttle.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A worker's state, and its answer to each of the daemon's requests. Exceptions stop here.
class Handler {
 public:
  // `backend` must outlive it.
  explicit Handler(runtime::Backend& backend) : backend_(backend) {}

  worker::Reply Handle(const worker::Request& request);

 private:
  // These serve the requests that need nothing, an open device, and an allocated study. `reply`
  // starts with the status OK.
  absl::Status Serve(const worker::Request& request, worker::Reply& reply);
  absl::Status ServeOnDevice(const worker::Request& request, worker::Reply& reply);
  absl::Status ServeOnStudy(const worker::Request& request, worker::Reply& reply);

  absl::Status RunOnce(const v1::Plan& plan, worker::Reply& reply);
  worker::Devices ListDevices();
  absl::StatusOr<worker::DeviceUsers> ListDeviceUsers(const v1::Device& device);
  absl::Status Allocate(const worker::Allocate& study);

  runtime::Backend& backend_;
  std::optional<Nvml> nvml_;
  std::optional<DeviceContext> context_;
  std::optional<BuiltPlan> last_build_;
  std::optional<ThrottleSensor> throttle_;
  std::unique_ptr<Harness> harness_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HANDLER_H_
