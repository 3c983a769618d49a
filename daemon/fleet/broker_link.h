#ifndef HONE_DAEMON_FLEET_BROKER_LINK_H_
#define HONE_DAEMON_FLEET_BROKER_LINK_H_

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/fleet/broker.h"
#include "hone/v1/fleet.pb.h"

namespace hone::fleet {

// See hone.v1.FleetStatus.
struct FleetCounts {
  std::atomic<int64_t> pending = 0;
  std::atomic<int64_t> held_claims = 0;
  std::atomic<int64_t> sent = 0;
  std::atomic<int64_t> received = 0;
  std::atomic<int64_t> rejected = 0;
  std::atomic<int64_t> accepted_winners = 0;
  std::atomic<int64_t> refused_winners = 0;
};

// Tracks whether the broker can be used. After one failed request, the broker counts as down for
// all users until Reconnect() has succeeded, so an outage costs a job at most one timeout. Safe
// from any thread, except for Reconnect().
class BrokerLink {
 public:
  explicit BrokerLink(FleetSettings settings);

  const std::string& node() const { return node_; }
  absl::Duration timeout() const { return settings_.timeout; }
  absl::Duration lease() const;
  FleetCounts& counts() { return counts_; }
  v1::FleetStatus Status() const;

  // Null while the broker is down.
  std::shared_ptr<Broker> Get();
  // Takes the result of a request to `broker`, and gives status.ok(). A failure marks that broker
  // as down.
  bool NoteResult(const std::shared_ptr<Broker>& broker, const absl::Status& status);

  // Makes one attempt to reach the broker. Used from one thread.
  void Reconnect();
  // Returns once the first attempt to connect has ended, or has used up the timeout.
  void AwaitFirstAttempt();

 private:
  absl::StatusOr<std::shared_ptr<Broker>> Connect();
  // Requires `mutex_` to be held.
  void SetError(const absl::Status& status);

  const FleetSettings settings_;
  const std::string node_;
  const absl::Time start_;
  FleetCounts counts_;
  std::shared_ptr<NatsConnection> connection_;  // Only Reconnect() uses this.

  mutable std::mutex mutex_;
  std::condition_variable attempt_ended_;
  bool attempted_ = false;
  std::shared_ptr<Broker> broker_;
  absl::Duration lease_;
  std::string server_;
  std::string error_ = "connecting";
  int64_t outage_count_ = 0;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_BROKER_LINK_H_
