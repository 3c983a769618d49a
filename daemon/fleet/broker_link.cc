#include "daemon/fleet/broker_link.h"

#include <utility>

#include "core/base/log.h"
#include "core/base/status.h"
#include "daemon/fleet/wire.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {

BrokerLink::BrokerLink(FleetSettings settings)
    : settings_(std::move(settings)),
      node_(RandomName()),
      start_(SteadyNow()),
      lease_(settings_.lease) {}

absl::Duration BrokerLink::lease() const {
  const std::scoped_lock lock(mutex_);
  return lease_;
}

v1::FleetStatus BrokerLink::Status() const {
  v1::FleetStatus status;
  status.set_node(node_);
  status.set_pending_count(counts_.pending);
  status.set_held_claim_count(counts_.held_claims);
  status.set_sent_count(counts_.sent);
  status.set_received_count(counts_.received);
  status.set_rejected_count(counts_.rejected);
  status.set_accepted_winner_count(counts_.accepted_winners);
  status.set_refused_winner_count(counts_.refused_winners);
  const std::scoped_lock lock(mutex_);
  status.set_connected(broker_ != nullptr);
  status.set_server(server_);
  status.set_error(error_);
  status.set_outage_count(outage_count_);
  return status;
}

std::shared_ptr<Broker> BrokerLink::Get() {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Broker> broker = broker_;
  lock.unlock();
  if (broker == nullptr || broker->is_valid()) return broker;
  NoteResult(broker, absl::UnavailableError("the connection was lost"));
  return nullptr;
}

bool BrokerLink::NoteResult(const std::shared_ptr<Broker>& broker, const absl::Status& status) {
  if (status.ok()) return true;
  const std::scoped_lock lock(mutex_);
  if (broker != broker_) return false;
  broker_.reset();
  server_.clear();
  ++outage_count_;
  SetError(status);
  return false;
}

void BrokerLink::SetError(const absl::Status& status) {
  if (error_ == status.message()) return;
  error_ = std::string(status.message());
  Log(Severity::kWarning, "fleet_unreachable", {{"cause", error_}});
}

absl::StatusOr<std::shared_ptr<Broker>> BrokerLink::Connect() {
  if (connection_ == nullptr || connection_->closed()) {
    HONE_ASSIGN_OR_RETURN(connection_, NatsConnection::Open(settings_));
  }
  if (!connection_->connected()) return absl::UnavailableError("the connection was lost");
  return Broker::Open(connection_, settings_);
}

void BrokerLink::Reconnect() {
  const absl::StatusOr<std::shared_ptr<Broker>> broker = Connect();
  const std::string server = broker.ok() ? connection_->server() : "";
  const std::scoped_lock lock(mutex_);
  attempted_ = true;
  attempt_ended_.notify_all();
  if (!broker.ok()) return SetError(broker.status());
  broker_ = *broker;
  lease_ = broker_->lease();
  server_ = server;
  error_.clear();
  Log(Severity::kInfo, "fleet_joined", {{"server", server_}, {"node", node_}});
}

void BrokerLink::AwaitFirstAttempt() {
  std::unique_lock lock(mutex_);
  attempt_ended_.wait_for(lock, absl::ToChronoNanoseconds(start_ + timeout() - SteadyNow()),
                          [&] { return attempted_; });
}

}  // namespace hone::fleet
