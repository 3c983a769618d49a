#ifndef HONE_DAEMON_FLEET_NATS_CONNECTION_H_
#define HONE_DAEMON_FLEET_NATS_CONNECTION_H_

#include <nats/nats.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/descriptor.h"
#include "daemon/fleet/settings.h"

namespace hone::fleet {

// Owns one of libnats's objects.
template <typename T, void (*kDestroy)(T*)>
class NatsHandle {
 public:
  NatsHandle() = default;
  NatsHandle(const NatsHandle&) = delete;
  NatsHandle& operator=(const NatsHandle&) = delete;
  ~NatsHandle() { kDestroy(object_); }

  T* get() const { return object_; }
  // Pass this to the libnats call that creates the object.
  T** out() { return &object_; }

 private:
  T* object_ = nullptr;
};

// Gives OK, or UNAVAILABLE with libnats's description of this thread's last error.
absl::Status ToStatus(const std::string& action, natsStatus status);

// A connection to any of the servers. libnats reconnects it when it breaks. Its errors never show
// the secrets in a URL or a credentials file. Safe from any thread.
class NatsConnection {
 public:
  // Checks the URLs and the files, without connecting.
  static absl::Status Validate(const FleetSettings& settings);
  static absl::StatusOr<std::shared_ptr<NatsConnection>> Open(const FleetSettings& settings);

  ~NatsConnection();

  natsConnection* get() const { return connection_.get(); }
  bool connected() const;
  // Whether libnats has stopped reconnecting, as when the credentials have been revoked. A new
  // connection then reads the files again.
  bool closed() const { return natsConnection_IsClosed(get()); }
  uint64_t reconnect_count() const;
  // The host and port of the server that it is connected to.
  std::string server() const;

  // Takes ownership of a subscription that is no longer needed. libnats 3.4 uses freed memory if a
  // subscription is destroyed just as a message for it arrives, so the server has to end it first.
  void Discard(natsSubscription* subscription);
  // Ends and destroys one discarded subscription, and says whether there was one.
  bool EndOneDiscarded();

 private:
  Descriptor credentials_;  // libnats reads this file each time that it reconnects.
  NatsHandle<natsConnection, natsConnection_Destroy> connection_;
  std::mutex mutex_;
  std::vector<natsSubscription*> discarded_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_NATS_CONNECTION_H_
