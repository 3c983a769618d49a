#ifndef HONE_DAEMON_FLEET_WATCHER_H_
#define HONE_DAEMON_FLEET_WATCHER_H_

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "daemon/fleet/fleet.h"
#include "daemon/fleet/reader.h"
#include "daemon/store/fleet_store.h"

namespace hone::fleet {

// Whether the trial has failed or been in a final, so that to hear of it as a winner is no news.
bool WasWeighed(const StoredTrial& stored);

// Follows the fleet's winners, and asks for a check of each study of this node's that has a new
// one. It is also what notices a broker that has gone silent while the node is idle.
class Watcher {
 public:
  // The references must outlive it.
  Watcher(BrokerLink& link, FleetStore& store) : link_(link), store_(store) {}

  void Run(const std::stop_token& stop, const Fleet::FindStudy& find_study,
           const Fleet::WantCheck& want_check);
  // Says that a turn is about to read all news of the study. Safe from any thread.
  void Forget(const std::string& study_key);

 private:
  // The scheduler may drop a wish, or merge it into a turn that has begun, so it is repeated.
  struct Wish {
    v1::StudySelector selector;
    absl::Time due = absl::InfinitePast();
    int attempts = 0;
  };

  bool Read(const Delivery& delivery);
  std::map<std::string, v1::StudySelector> TakeDue();

  BrokerLink& link_;
  FleetStore& store_;
  std::mutex mutex_;
  std::map<std::string, Wish> wishes_;  // By the keys of stored studies.
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_WATCHER_H_
