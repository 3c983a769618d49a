#ifndef HONE_CLIENT_CLI_CLIENT_H_
#define HONE_CLIENT_CLI_CLIENT_H_

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "daemon/home/home.h"
#include "daemon/workload/files.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// The calls of hone.v1.Hone, to the daemon of one home. The lists come whole, from all pages.
class Client {
 public:
  // Starts the daemon if none runs.
  static absl::StatusOr<Client> Connect();
  explicit Client(Home home);

  absl::StatusOr<v1::Workload> Register(const Bundle& bundle) const;
  absl::StatusOr<v1::ListWorkloadsResponse> ListWorkloads() const;
  absl::StatusOr<v1::CheckWorkloadResponse> CheckWorkload(
      const v1::CheckWorkloadRequest& request) const;
  absl::StatusOr<v1::ListDevicesResponse> ListDevices() const;
  absl::StatusOr<v1::Device> GetDevice(const std::string& selector) const;
  absl::StatusOr<v1::TuneResult> Tune(
      const v1::TuneRequest& request,
      const std::function<void(const v1::TuneResponse&)>& on_event) const;
  absl::StatusOr<v1::GetBestResponse> GetBest(const v1::StudySelector& study) const;
  absl::StatusOr<v1::ListTrialsResponse> ListTrials(const v1::StudySelector& study) const;
  // Returns once the daemon has gone.
  absl::Status Stop() const;

 private:
  struct Connection;
  std::shared_ptr<Connection> connection_;
};

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_CLIENT_H_
