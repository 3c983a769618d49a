#ifndef HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_
#define HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_

#include <memory>
#include <thread>

#include "daemon/fleet/claims.h"
#include "daemon/store/fleet_store.h"

namespace hone::fleet {

// A thread that keeps the link mended and the claims renewed, and sends each stored result until
// the broker has acknowledged it. If the broker is up, it sends the last ones before it ends.
class ResultPublisher {
 public:
  // The references must outlive it.
  ResultPublisher(BrokerLink& link, Claims& claims, FleetStore& store, Changes& changes);
  ~ResultPublisher();

 private:
  void Work(const std::stop_token& stop);
  // Sends a batch, and says whether more may be waiting.
  bool Round(bool store_changed);
  absl::StatusOr<bool> Deliver(const std::shared_ptr<Broker>& broker);
  absl::Status Send(Broker& broker, const Unsent& unsent);

  BrokerLink& link_;
  Claims& claims_;
  FleetStore& store_;
  Changes& changes_;
  std::weak_ptr<Broker> emptied_into_;  // The broker that got all there was, at the last look.
  absl::Time next_count_ = absl::InfinitePast();
  std::jthread thread_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_RESULT_PUBLISHER_H_
