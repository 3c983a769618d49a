#ifndef HONE_CLIENT_CLI_CLIENT_H_
#define HONE_CLIENT_CLI_CLIENT_H_

#include <functional>
#include <istream>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/home/home.h"
#include "daemon/workload/files.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// The calls of hone.v1.Hone, to the daemon of one home. The lists come whole, from all pages.
class Client {
 public:
  // Takes one message of a stream. An error cancels the call.
  template <typename Response>
  using Take = std::function<absl::Status(const Response&)>;

  // Starts the daemon if none runs.
  static absl::StatusOr<Client> Connect();
  explicit Client(Home home);

  absl::StatusOr<v1::Workload> Register(const Bundle& bundle) const;
  absl::StatusOr<v1::ListWorkloadsResponse> ListWorkloads() const;
  absl::StatusOr<v1::CheckWorkloadResponse> CheckWorkload(
      const v1::CheckWorkloadRequest& request) const;
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;
  absl::StatusOr<v1::Device> GetDevice(const std::string& selector) const;
  // Gives the last event.
  absl::StatusOr<v1::TuneResponse> Tune(
      const v1::TuneRequest& request,
      const std::function<void(const v1::TuneResponse&)>& on_event) const;
  absl::StatusOr<v1::GetBestResponse> GetBest(const v1::GetBestRequest& request) const;
  absl::Status WatchBest(const v1::GetBestRequest& request,
                         const Take<v1::GetBestResponse>& take) const;
  absl::StatusOr<v1::ListPromotionsResponse> ListPromotions(const v1::StudySelector& study) const;
  absl::StatusOr<v1::PinResponse> Pin(const v1::StudySelector& study,
                                      std::optional<int64_t> trial_id) const;
  absl::StatusOr<v1::UnpinResponse> Unpin(const v1::StudySelector& study) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs(bool with_ended) const;
  absl::StatusOr<v1::Job> CancelJob(int64_t id) const;
  absl::Status Export(const v1::ExportRequest& request, const Take<v1::ExportResponse>& take) const;
  absl::Status ExportHeader(const v1::ExportHeaderRequest& request,
                            const Take<v1::ExportResponse>& take) const;
  absl::StatusOr<v1::ImportResponse> Import(std::istream& archive) const;
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::StudySelector& study) const;
  // Returns once the daemon has gone.
  absl::Status Stop() const;

 private:
  struct Connection;
  std::shared_ptr<Connection> connection_;
};

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_CLIENT_H_
