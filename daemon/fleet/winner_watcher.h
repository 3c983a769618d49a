#ifndef HONE_DAEMON_FLEET_WINNER_WATCHER_H_
#define HONE_DAEMON_FLEET_WINNER_WATCHER_H_

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "daemon/fleet/fleet.h"
#include "daemon/fleet/topic_reader.h"
#include "daemon/store/fleet_store.h"

namespace hone::fleet {

// Whether the trial has failed or been in a final here, so that a report of its win needs no check.
bool WasComparedHere(const StoredTrial& stored);

// Follows the fleet's winners, and asks for a check of each local study that has a new one. It also
// notices a broker that has gone silent while the node is idle.
class WinnerWatcher {
 public:
  // The references must outlive the watcher.
  WinnerWatcher(BrokerLink& link, FleetStore& store) : link_(link), store_(store) {}

  void Run(const std::stop_token& stop, const Fleet::FindStudy& find_study,
           const Fleet::RequestCheck& request_check);
  // Stops asking for a check of the study, since a turn is about to read its reports. Safe from any
  // thread.
  void Forget(const std::string& study_key);

 private:
  // The scheduler may drop a request, or merge it into a turn that has begun, so it is repeated.
  struct PendingCheck {
    v1::StudySelector selector;
    absl::Time due = absl::InfinitePast();
    int attempts = 0;
  };

  bool Read(const Delivery& delivery);
  std::map<std::string, v1::StudySelector> TakeDue();

  BrokerLink& link_;
  FleetStore& store_;
  std::mutex mutex_;
  std::map<std::string, PendingCheck> pending_;  // By the keys of stored studies.
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_WINNER_WATCHER_H_
