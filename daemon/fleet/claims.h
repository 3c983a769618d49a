#ifndef HONE_DAEMON_FLEET_CLAIMS_H_
#define HONE_DAEMON_FLEET_CLAIMS_H_

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/fleet/broker_link.h"

namespace hone::fleet {

// The claims on work that this node holds. Each claim is a key in a bucket whose values expire, so
// it lasts only while it is renewed. Safe from any thread.
class Claims {
 public:
  explicit Claims(BrokerLink& link) : link_(link) {}

  // Gives false if another node holds the claim. While the broker is down, every claim is granted;
  // it is written to the broker once that is back.
  bool Take(const std::string& key, const std::string& body);
  // Stops renewing the claim. It still keeps other nodes away until it is released or expires.
  void Drop(const std::string& key);

  // Lists the dropped claims. The publisher sends the results that they were held for, and only
  // then releases them.
  std::vector<std::string> Dropped();
  void Release(const std::vector<std::string>& keys);
  // Renews the claims that have used a third of their lease.
  void Renew();

 private:
  struct Held {
    std::string body;
    uint64_t revision = 0;  // It stays 0 until the broker has granted the claim.
    absl::Time renewed = absl::InfinitePast();
    bool dropped = false;
  };

  // These require `mutex_` to be held. Write() gives false if another node holds the claim.
  bool Write(const std::string& key, Held& held);
  void Count();

  BrokerLink& link_;
  // Held for one request at a time, so that the requests for one key keep their order.
  std::mutex mutex_;
  std::map<std::string, Held> held_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_CLAIMS_H_
