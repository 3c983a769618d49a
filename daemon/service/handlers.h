#ifndef HONE_DAEMON_SERVICE_HANDLERS_H_
#define HONE_DAEMON_SERVICE_HANDLERS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/catalog.h"
#include "daemon/service/device_list.h"
#include "hone/v1/service.pb.h"

namespace hone {

// What each call of hone.v1.Hone does, apart from gRPC. Safe from any thread.
class Handlers {
 public:
  // The references must outlive it.
  Handlers(Catalog& catalog, DeviceList& devices, ResultStore& results, Scheduler& scheduler)
      : catalog_(catalog), devices_(devices), results_(results), scheduler_(scheduler) {}

  // `read` gives the next message, or false at the end of the stream.
  absl::StatusOr<v1::RegisterWorkloadResponse> RegisterWorkload(
      const std::function<absl::StatusOr<bool>(v1::RegisterWorkloadRequest&)>& read);
  absl::StatusOr<v1::ListWorkloadsResponse> ListWorkloads(const v1::ListWorkloadsRequest& request);
  absl::StatusOr<v1::CheckWorkloadResponse> CheckWorkload(const v1::CheckWorkloadRequest& request);
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() { return devices_.List(); }
  absl::StatusOr<v1::GetDeviceResponse> GetDevice(const v1::GetDeviceRequest& request) {
    return devices_.Select(request.device());
  }
  absl::Status Tune(const v1::TuneRequest& request,
                    const std::function<void(const v1::TuneResponse&)>& write,
                    const std::function<bool()>& caller_left);
  absl::StatusOr<v1::GetBestResponse> GetBest(const v1::GetBestRequest& request);
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::ListTrialsRequest& request);

 private:
  // Finds the study, and sets the reply's `study` and `notices`.
  template <typename Reply>
  absl::StatusOr<std::shared_ptr<const Study>> Resolve(const v1::StudySelector& selector,
                                                       Reply& reply);

  Catalog& catalog_;
  DeviceList& devices_;
  ResultStore& results_;
  Scheduler& scheduler_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_HANDLERS_H_
