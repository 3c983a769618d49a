#ifndef HONE_DAEMON_FLEET_BROKER_H_
#define HONE_DAEMON_FLEET_BROKER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/fleet/connection.h"

namespace hone::fleet {

// Some of a stream's subjects.
struct Topic {
  static Topic Results(const std::string& study_key);
  // In the buckets. `keys` may hold NATS's wildcards.
  static Topic Claims(const std::string& keys);
  static Topic Winners(const std::string& keys);

  const char* stream = nullptr;
  std::string subjects;
};

struct Delivery {
  uint64_t sequence = 0;
  std::string subject;
  std::string body;  // Empty where a key was deleted.
};

// A topic's messages in order, as the server pushes them. Used from one thread at a time.
class Feed {
 public:
  Feed(std::shared_ptr<Connection> connection, natsSubscription* subscription)
      : connection_(std::move(connection)), subscription_(subscription) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { connection_->Retire(subscription_); }

  // Nothing if none comes within `wait`.
  absl::StatusOr<std::optional<Delivery>> Next(absl::Duration wait);

 private:
  const std::shared_ptr<Connection> connection_;
  natsSubscription* const subscription_;
};

// Hone's stream and buckets in JetStream, for as long as the connection stays unbroken. Each
// request waits for at most the settings' timeout. Safe from any thread.
class Broker {
 public:
  // Creates what is missing, and leaves what exists as its operator has set it.
  static absl::StatusOr<std::shared_ptr<Broker>> Open(std::shared_ptr<Connection> connection,
                                                      const FleetSettings& settings);

  Connection& connection() { return *connection_; }
  bool unbroken() const {
    return connection_->connected() && connection_->reconnect_count() == reconnect_count_;
  }
  // Differs between a stream and one that has replaced it.
  const std::string& stream_identity() const { return stream_identity_; }
  absl::Duration lease() const { return lease_; }

  // Returns once the report is stored. The stream drops one whose `id` it has lately seen.
  absl::Status Publish(const std::string& study_key, const std::string& id,
                       const std::string& body);
  absl::Status PutWinner(const std::string& key, const std::string& body);

  // Takes the claim, or renews it if its value is `body` already. Gives its new revision, or
  // nothing if another holds it. `revision` is the last that this gave, or 0.
  absl::StatusOr<std::optional<uint64_t>> Acquire(const std::string& key, const std::string& body,
                                                  uint64_t revision);
  absl::Status Release(const std::string& key);

  // The sequence number of the topic's last message, or 0.
  absl::StatusOr<uint64_t> Last(const Topic& topic);
  absl::StatusOr<std::unique_ptr<Feed>> Follow(const Topic& topic, uint64_t after);

 private:
  using Bucket = Owned<kvStore, kvStore_Destroy>;

  absl::Status OpenStream(int replicas);
  absl::Status OpenBucket(kvConfig config, Bucket& bucket);

  std::shared_ptr<Connection> connection_;
  uint64_t reconnect_count_ = 0;
  Owned<jsCtx, jsCtx_Destroy> jetstream_;
  Bucket claims_;
  Bucket winners_;
  std::string stream_identity_;
  absl::Duration lease_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_BROKER_H_
