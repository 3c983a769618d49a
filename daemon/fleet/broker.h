#ifndef HONE_DAEMON_FLEET_BROKER_H_
#define HONE_DAEMON_FLEET_BROKER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/fleet/nats_connection.h"

namespace hone::fleet {

// A set of subjects within one stream.
struct StreamTopic {
  static StreamTopic Results(const std::string& study_key);
  // These two are keys in the key-value buckets. `keys` may hold NATS's wildcards.
  static StreamTopic Claims(const std::string& keys);
  static StreamTopic Winners(const std::string& keys);

  const char* stream = nullptr;
  std::string subjects;
};

struct Delivery {
  uint64_t sequence = 0;
  std::string subject;
  std::string body;  // Empty if the message says that a key was deleted.
};

// Gives a topic's messages in order, as the server pushes them. Used from one thread at a time.
class Subscription {
 public:
  Subscription(std::shared_ptr<NatsConnection> connection, natsSubscription* subscription)
      : connection_(std::move(connection)), subscription_(subscription) {}
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { connection_->Discard(subscription_); }

  // Gives nothing if no message comes within `wait`.
  absl::StatusOr<std::optional<Delivery>> Next(absl::Duration wait);

 private:
  const std::shared_ptr<NatsConnection> connection_;
  natsSubscription* const subscription_;
};

// Gives access to Hone's stream and buckets in JetStream. It is valid only until the connection
// first breaks. Each request waits for at most the settings' timeout. Safe from any thread.
class Broker {
 public:
  // Creates what is missing, and leaves what exists as its operator has set it.
  static absl::StatusOr<std::shared_ptr<Broker>> Open(std::shared_ptr<NatsConnection> connection,
                                                      const FleetSettings& settings);

  NatsConnection& connection() { return *connection_; }
  bool is_valid() const {
    return connection_->connected() && connection_->reconnect_count() == reconnect_count_;
  }
  // Changes if the stream is replaced, as when the server has lost its storage.
  const std::string& stream_identity() const { return stream_identity_; }
  absl::Duration lease() const { return lease_; }

  // Returns once the report is stored. The stream drops a report whose `id` it has seen lately.
  absl::Status Publish(const std::string& study_key, const std::string& id,
                       const std::string& body);
  absl::Status PutWinner(const std::string& key, const std::string& body);

  // Takes the claim, or renews it if its value is already `body`. Gives the claim's new revision,
  // or nothing if another node holds it. `revision` is the result of the last call for this key, or
  // 0.
  absl::StatusOr<std::optional<uint64_t>> Acquire(const std::string& key, const std::string& body,
                                                  uint64_t revision);
  absl::Status Release(const std::string& key);

  // The sequence number of the topic's last message, or 0.
  absl::StatusOr<uint64_t> Last(const StreamTopic& topic);
  // Subscribes to the topic's messages with a sequence number above `after`.
  absl::StatusOr<std::unique_ptr<Subscription>> Follow(const StreamTopic& topic, uint64_t after);

 private:
  using Bucket = NatsHandle<kvStore, kvStore_Destroy>;

  absl::Status OpenStream(int replicas);
  absl::Status OpenBucket(kvConfig config, Bucket& bucket);

  std::shared_ptr<NatsConnection> connection_;
  uint64_t reconnect_count_ = 0;
  NatsHandle<jsCtx, jsCtx_Destroy> jetstream_;
  Bucket claims_;
  Bucket winners_;
  std::string stream_identity_;
  absl::Duration lease_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_BROKER_H_
