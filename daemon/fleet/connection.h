#ifndef HONE_DAEMON_FLEET_CONNECTION_H_
#define HONE_DAEMON_FLEET_CONNECTION_H_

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
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { kDestroy(object_); }

  T* get() const { return object_; }
  // For the call that makes it.
  T** out() { return &object_; }

 private:
  T* object_ = nullptr;
};

// OK, or UNAVAILABLE with what libnats says of this thread's last call.
absl::Status Checked(const std::string& action, natsStatus status);

// A connection to any of the servers, which libnats mends when it breaks. No error of it shows the
// secrets in a URL. Safe from any thread.
class Connection {
 public:
  // Checks the URLs, and reads the files.
  static absl::Status Validate(const FleetSettings& settings);
  static absl::StatusOr<std::shared_ptr<Connection>> Open(const FleetSettings& settings);

  ~Connection();

  natsConnection* get() const { return connection_.get(); }
  bool connected() const;
  // Whether libnats has given up on it, as when its credentials have been revoked.
  bool closed() const { return natsConnection_IsClosed(get()); }
  uint64_t reconnect_count() const;
  // As host and port.
  std::string server() const;

  // Takes a subscription that is no longer needed. libnats 3.4 uses freed memory if one is
  // destroyed just as a message for it arrives, so it has to be ended with the server first.
  void Retire(natsSubscription* subscription);
  // Does that for one of them, and says whether there was one.
  bool EndRetired();

 private:
  Descriptor credentials_;  // libnats reads this file each time that it reconnects.
  Owned<natsConnection, natsConnection_Destroy> connection_;
  std::mutex mutex_;
  std::vector<natsSubscription*> retired_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_CONNECTION_H_
