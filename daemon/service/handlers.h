#ifndef HONE_DAEMON_SERVICE_HANDLERS_H_
#define HONE_DAEMON_SERVICE_HANDLERS_H_

#include <functional>

#include "absl/status/statusor.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/resolver.h"
#include "hone/v1/service.pb.h"

namespace hone {

// The calls on workloads, devices, jobs and trials, apart from gRPC. Safe from any thread.
class Handlers {
 public:
  // The references must outlive it.
  Handlers(Resolver resolver, ResultStore& results, Scheduler& scheduler)
      : resolver_(resolver), results_(results), scheduler_(scheduler) {}

  // `read` gives the next message, or false at the end of the stream.
  absl::StatusOr<v1::RegisterWorkloadResponse> RegisterWorkload(
      const std::function<absl::StatusOr<bool>(v1::RegisterWorkloadRequest&)>& read);
  absl::StatusOr<v1::ListWorkloadsResponse> ListWorkloads(const v1::ListWorkloadsRequest& request);
  absl::Status ForgetWorkload(const v1::ForgetWorkloadRequest& request);
  absl::StatusOr<v1::CheckWorkloadResponse> CheckWorkload(const v1::CheckWorkloadRequest& request);
  absl::StatusOr<v1::ListDevicesResponse> ListDevices(const v1::ListDevicesRequest& /*request*/) {
    return resolver_.devices.List();
  }
  absl::StatusOr<v1::GetDeviceResponse> GetDevice(const v1::GetDeviceRequest& request) {
    return resolver_.devices.Select(request.device());
  }
  absl::Status Tune(const v1::TuneRequest& request,
                    const std::function<void(const v1::TuneResponse&)>& write,
                    const std::function<bool()>& caller_left);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListJobsRequest& request);
  absl::StatusOr<v1::CancelJobResponse> CancelJob(const v1::CancelJobRequest& request);
  absl::StatusOr<v1::ListPromotionsResponse> ListPromotions(
      const v1::ListPromotionsRequest& request);
  absl::StatusOr<v1::ListWinnersResponse> ListWinners(const v1::ListWinnersRequest& request);
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::ListTrialsRequest& request);

 private:
  const Resolver resolver_;
  ResultStore& results_;
  Scheduler& scheduler_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_HANDLERS_H_
