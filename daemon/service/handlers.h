#ifndef HONE_DAEMON_SERVICE_HANDLERS_H_
#define HONE_DAEMON_SERVICE_HANDLERS_H_

#include <functional>

#include "daemon/pool/callers.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/binaries.h"
#include "daemon/service/catalog.h"

namespace hone {

// Answers the calls on workloads, devices, jobs and results, without knowing of gRPC. The protocol
// documents each call. A call that waits for a job gives up once `caller_left` returns true. Safe
// from any thread.
class Handlers {
 public:
  // The references must outlive this object, and the stores and `binaries` must outlive the
  // scheduler's jobs.
  Handlers(Catalog& catalog, DeviceList& devices, ResultStore& results,
           ExplanationStore& explanations, Scheduler& scheduler, Callers& callers,
           Binaries& binaries)
      : catalog_(catalog),
        devices_(devices),
        results_(results),
        explanations_(explanations),
        scheduler_(scheduler),
        callers_(callers),
        binaries_(binaries) {}

  // `read` gives the next message, or false at the end of the stream.
  absl::StatusOr<v1::RegisterWorkloadResponse> RegisterWorkload(
      const std::function<absl::StatusOr<bool>(v1::RegisterWorkloadRequest&)>& read);
  absl::StatusOr<v1::ListWorkloadsResponse> ListWorkloads(const v1::ListWorkloadsRequest& request);
  absl::StatusOr<v1::GetWorkloadResponse> GetWorkload(const v1::GetWorkloadRequest& request);
  absl::StatusOr<v1::ForgetWorkloadResponse> ForgetWorkload(
      const v1::ForgetWorkloadRequest& request);
  absl::StatusOr<v1::CheckWorkloadResponse> CheckWorkload(const v1::CheckWorkloadRequest& request);
  absl::StatusOr<v1::ListDevicesResponse> ListDevices(const v1::ListDevicesRequest& /*request*/) {
    return devices_.List();
  }
  absl::StatusOr<v1::GetDeviceResponse> GetDevice(const v1::GetDeviceRequest& request) {
    return devices_.Select(request.device(), request.language());
  }
  absl::Status Tune(const v1::TuneRequest& asked,
                    const std::function<void(const v1::TuneResponse&)>& write,
                    const std::function<bool()>& caller_left);
  absl::Status Attach(const v1::CallerIntroduction& introduction, const CallerStream& stream,
                      const std::function<bool()>& caller_left);
  // These three are in authoring_calls.cc. `write` returns false once the call has ended.
  absl::Status Try(const v1::TryRequest& asked, std::function<bool(const v1::TryResponse&)> write,
                   const std::function<bool()>& caller_left);
  absl::Status Test(const v1::TestRequest& request,
                    std::function<bool(const v1::TestResponse&)> write,
                    const std::function<bool()>& caller_left);
  absl::Status Compare(const v1::CompareRequest& request,
                       std::function<bool(const v1::CompareResponse&)> write,
                       const std::function<bool()>& caller_left);
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const v1::ListJobsRequest& request);
  absl::StatusOr<v1::CancelJobResponse> CancelJob(const v1::CancelJobRequest& request);
  absl::StatusOr<v1::ListPromotionsResponse> ListPromotions(
      const v1::ListPromotionsRequest& request);
  absl::StatusOr<v1::ListWinnersResponse> ListWinners(const v1::ListWinnersRequest& request);
  absl::StatusOr<v1::GetRangeResponse> GetRange(const v1::GetRangeRequest& request);
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::ListTrialsRequest& request);
  absl::StatusOr<v1::GetProfileResponse> GetProfile(const v1::GetProfileRequest& request,
                                                    const std::function<bool()>& caller_left);
  absl::StatusOr<v1::PinResponse> Pin(const v1::PinRequest& request,
                                      const std::function<bool()>& caller_left);
  absl::StatusOr<v1::UnpinResponse> Unpin(const v1::UnpinRequest& request);

 private:
  Catalog& catalog_;
  DeviceList& devices_;
  ResultStore& results_;
  ExplanationStore& explanations_;
  Scheduler& scheduler_;
  Callers& callers_;
  Binaries& binaries_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_HANDLERS_H_
