#ifndef HONE_CLIENT_CPP_DAEMON_LINK_H_
#define HONE_CLIENT_CPP_DAEMON_LINK_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/rpc/client.h"
#include "core/workload/workload.h"

namespace hone::library {

// A daemon's first answers wait for it to find the devices and to count a space.
inline constexpr absl::Duration kCallPatience = absl::Seconds(30);

// The way to the daemon, across its restarts. A selector here has the workload as the application
// wrote it, and no device. Every call has a deadline. Safe from any thread.
class DaemonLink {
 public:
  // `device` has the name, platform and driver to look for among the daemon's.
  // With `runs_unchecked`, it asks for the binaries of unchecked plans too.
  explicit DaemonLink(v1::Device device, bool runs_unchecked = false)
      : device_(std::move(device)), runs_unchecked_(runs_unchecked) {}

  absl::StatusOr<std::shared_ptr<const Workload>> GetWorkload(const std::string& workload,
                                                              bool may_start_daemon);

  // Gives the daemon the workload if it is a path that it does not know. No name changes meaning.
  // `request` has any further options.
  absl::StatusOr<v1::GetBestResponse> GetBest(const v1::StudySelector& selector,
                                              bool may_start_daemon,
                                              v1::GetBestRequest request = {});
  // See rpc::Client::RegisterConstants(). The study has been through GetBest. It has no deadline.
  absl::StatusOr<std::string> RegisterConstants(
      const v1::StudySelector& selector, const std::map<std::string, std::string>& constants);
  // Has no deadline.
  absl::StatusOr<v1::GetProfileResponse> GetProfile(const v1::StudySelector& selector,
                                                    bool may_start_daemon);
  // For a study that has been through GetBest.
  absl::StatusOr<v1::GetRangeResponse> GetRange(const v1::StudySelector& selector,
                                                uint64_t known_revision);
  // With a receipt for each report, whose studies have all been through GetBest.
  absl::StatusOr<v1::ReportTimingsResponse> Report(const std::vector<v1::TimingReport>& reports);

  // Ends the calls under way, and gives all later ones together only a moment.
  void CancelCalls();

 private:
  struct KnownWorkload {
    std::string id;                        // Empty until the daemon has said.
    std::shared_ptr<const Bundle> bundle;  // Null for a name.
  };

  // Calls `body` with a connection, and with a new one if that turns out to be dead.
  template <typename Body>
  auto Connected(const Body& body) -> decltype(body(std::declval<rpc::Client>()));
  // The same, and starts the daemon if none answers.
  template <typename Body>
  auto Started(const Body& body, bool may_start_daemon) -> decltype(Connected(body));
  absl::StatusOr<rpc::Client> Connection(bool fresh);
  absl::StatusOr<std::string> FindDevice(const rpc::Client& client) const;
  absl::StatusOr<KnownWorkload> FindWorkload(const std::string& workload);

  const v1::Device device_;
  const bool runs_unchecked_;
  const rpc::Address address_ = rpc::Address::FromEnvironment();
  std::mutex mutex_;
  std::optional<rpc::Client> client_;
  absl::Time last_deadline_ = absl::InfiniteFuture();
  std::map<std::string, KnownWorkload> workloads_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_DAEMON_LINK_H_
