#ifndef HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_
#define HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_

#include <memory>
#include <thread>

#include "daemon/fleet/claims.h"
#include "daemon/store/fleet_store.h"

namespace hone::fleet {

// Runs a thread that reconnects the link, renews the claims, and sends each stored result until the
// broker has acknowledged it. If the broker is up, the destructor waits for the last results to be
// sent.
class ResultPublisher {
 public:
  // The references must outlive the publisher.
  ResultPublisher(BrokerLink& link, Claims& claims, FleetStore& store, Changes& changes);
  ~ResultPublisher();

 private:
  void Work(const std::stop_token& stop);
  // Sends a batch, and says whether more may be waiting.
  bool Round(bool store_changed);
  absl::StatusOr<bool> Deliver(const std::shared_ptr<Broker>& broker);
  absl::Status Send(Broker& broker, const UnsentReport& unsent);

  BrokerLink& link_;
  Claims& claims_;
  FleetStore& store_;
  Changes& changes_;
  // The broker that has been sent everything. Null if the store has changed since.
  std::weak_ptr<Broker> up_to_date_;
  absl::Time next_count_ = absl::InfinitePast();
  std::jthread thread_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_
