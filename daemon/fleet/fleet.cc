#include "daemon/fleet/fleet.h"

#include <utility>

#include "core/base/status.h"
#include "daemon/fleet/fleet_peers.h"
#include "daemon/fleet/result_publisher.h"
#include "daemon/fleet/winner_watcher.h"

namespace hone {
namespace {

class NatsFleet final : public Fleet {
 public:
  NatsFleet(const FleetSettings& settings, Database& database, ResultStore& results)
      : results_(results), store_(database), link_(settings) {}

  std::unique_ptr<Peers> Join(const Study& study) override {
    link_.AwaitFirstAttempt();
    auto peers = std::make_unique<fleet::FleetPeers>(
        study, fleet::NodeParts{link_, claims_, store_, results_});
    if (link_.Get() != nullptr) watcher_.Forget(study.key());
    peers->CatchUp();
    return peers;
  }

  std::jthread Watch(FindStudy find_study, RequestCheck request_check) override {
    return std::jthread([this, find = std::move(find_study), request = std::move(request_check)](
                            const std::stop_token& stop) { watcher_.Run(stop, find, request); });
  }

  v1::FleetStatus Status() const override { return link_.Status(); }

 private:
  ResultStore& results_;
  FleetStore store_;
  fleet::BrokerLink link_;
  fleet::Claims claims_{link_};
  fleet::WinnerWatcher watcher_{link_, store_};
  fleet::ResultPublisher publisher_{link_, claims_, store_, results_.changes()};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Fleet>> Fleet::Start(const FleetSettings& settings,
                                                    Database& database, ResultStore& results) {
  HONE_RETURN_IF_ERROR(fleet::NatsConnection::Validate(settings));
  return std::make_unique<NatsFleet>(settings, database, results);
}

}  // namespace hone
