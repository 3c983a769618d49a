#ifndef HONE_CLIENT_RPC_CLIENT_H_
#define HONE_CLIENT_RPC_CLIENT_H_

#include <functional>
#include <istream>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/rpc/address.h"
#include "core/workload/files.h"
#include "hone/v1/service.pb.h"

namespace hone::rpc {

// What a registration does to a name that already means a workload.
enum class Naming : bool { kKeep, kReplace };

// The calls of hone.v1.Hone, to one daemon. The lists come whole, from all pages.
// Copies share a connection. Safe from any thread.
class Client {
 public:
  // Takes one message of a stream. An error cancels the call.
  template <typename Response>
  using Take = std::function<absl::Status(const Response&)>;

  // Reads the credentials, but does not connect yet. `patience` bounds each call.
  static absl::StatusOr<Client> Open(const Address& address,
                                     absl::Duration patience = absl::InfiniteDuration());

  absl::StatusOr<v1::Workload> Register(const Bundle& bundle, Naming naming) const;
  absl::Status Forget(const std::string& name, bool unless_pinned = false) const;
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
  absl::StatusOr<v1::GetProfileResponse> GetProfile(const v1::GetProfileRequest& request) const;
  absl::StatusOr<v1::ListPromotionsResponse> ListPromotions(const v1::StudySelector& study) const;
  // One page only, since there may be very many.
  absl::StatusOr<v1::ListWinnersResponse> ListWinners(const v1::ListWinnersRequest& request) const;
  absl::StatusOr<v1::PinResponse> Pin(const v1::StudySelector& study,
                                      std::optional<int64_t> trial_id) const;
  absl::StatusOr<v1::UnpinResponse> Unpin(const v1::StudySelector& study) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs(bool with_ended) const;
  absl::StatusOr<v1::Job> CancelJob(int64_t id) const;
  absl::Status Export(const v1::ExportRequest& request, const Take<v1::ExportResponse>& take) const;
  absl::Status ExportHeader(const v1::ExportHeaderRequest& request,
                            const Take<v1::ExportResponse>& take) const;
  absl::StatusOr<v1::ImportResponse> Import(std::istream& archive, Naming naming) const;
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::StudySelector& study) const;
  absl::StatusOr<v1::ReportTimingsResponse> ReportTimings(
      const v1::ReportTimingsRequest& request) const;
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;
  absl::StatusOr<v1::DiagnoseResponse> Diagnose() const;
  absl::Status Backup(const Take<v1::BackupResponse>& take) const;
  absl::Status Stop() const;

  // Ends the calls under way, and fails all later ones.
  void Cancel() const;

 private:
  struct Connection;
  explicit Client(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  std::shared_ptr<Connection> connection_;
};

// Keeps gRPC's own lines off standard error, in a program whose errors say it all.
void SilenceGrpc();

// Whether a user means a manifest or its folder by `workload`, and not a name.
bool IsPath(const std::string& workload);

}  // namespace hone::rpc

#endif  // HONE_CLIENT_RPC_CLIENT_H_
