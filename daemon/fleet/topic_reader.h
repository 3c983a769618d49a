#ifndef HONE_DAEMON_FLEET_TOPIC_READER_H_
#define HONE_DAEMON_FLEET_TOPIC_READER_H_

#include <functional>
#include <memory>
#include <utility>

#include "daemon/fleet/broker_link.h"

namespace hone::fleet {

// Reads a topic from its start, and continues where it left off after an outage. While the broker
// is down, there is nothing to read. Used from one thread at a time.
class TopicReader {
 public:
  // Gives false for a message that it rejects.
  using DeliveryHandler = std::function<bool(const Delivery&)>;

  TopicReader(BrokerLink& link, StreamTopic topic, DeliveryHandler handler)
      : link_(link), topic_(std::move(topic)), handler_(std::move(handler)) {}

  // Handles a bounded number of the messages that have come, waiting up to `wait` for the first.
  // Says whether the broker is up.
  bool Poll(absl::Duration wait);
  // Handles all the messages that the broker holds now, and says whether that was done by
  // `deadline`.
  bool CatchUp(absl::Time deadline);

 private:
  // Gives the sequence number to catch up with.
  absl::StatusOr<uint64_t> FindEnd(Broker& broker);
  absl::Status Open(const std::shared_ptr<Broker>& broker);
  // Says whether a message came.
  absl::StatusOr<bool> HandleNext(absl::Duration wait);
  absl::Status Drain(const std::shared_ptr<Broker>& broker, absl::Duration wait);
  absl::StatusOr<bool> ReadToEnd(const std::shared_ptr<Broker>& broker, absl::Time deadline);

  BrokerLink& link_;
  const StreamTopic topic_;
  const DeliveryHandler handler_;
  uint64_t last_read_ = 0;
  std::shared_ptr<Broker> broker_;  // The broker that the subscription came from.
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_TOPIC_READER_H_
