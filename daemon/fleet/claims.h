#ifndef HONE_DAEMON_FLEET_CLAIMS_H_
#define HONE_DAEMON_FLEET_CLAIMS_H_

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/fleet/broker_link.h"

namespace hone::fleet {

// The claims that this node holds. Each is a key in a bucket whose values expire, so it lasts only
// while it is renewed. Safe from any thread.
class Claims {
 public:
  explicit Claims(BrokerLink& link) : link_(link) {}

  // False if another node holds it. While the broker is down every claim is granted, and entered
  // once it is back.
  bool Take(const std::string& key, const std::string& body);
  // Stops renewing it. Until it is released or expires, it still keeps others away.
  void Drop(const std::string& key);

  // The publisher lists these, delivers the results that they were held for, and then releases
  // them.
  std::vector<std::string> Dropped();
  void Release(const std::vector<std::string>& keys);
  // Renews those that have used a third of their lease.
  void Renew();

 private:
  struct Held {
    std::string body;
    uint64_t revision = 0;  // 0 unless the broker has granted it.
    absl::Time renewed = absl::InfinitePast();
    bool dropped = false;
  };

  // These need the lock. The first gives false if another node holds it.
  bool Write(const std::string& key, Held& held);
  void Count();

  BrokerLink& link_;
  std::mutex mutex_;  // Held for one request at a time, so that those on one key keep their order.
  std::map<std::string, Held> held_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_CLAIMS_H_
