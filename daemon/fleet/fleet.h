#ifndef HONE_DAEMON_FLEET_FLEET_H_
#define HONE_DAEMON_FLEET_FLEET_H_

#include <functional>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "daemon/fleet/settings.h"
#include "daemon/scheduler/peers.h"
#include "daemon/store/database.h"
#include "daemon/store/results.h"
#include "hone/v1/fleet.pb.h"

namespace hone {

// This daemon as a node of a fleet of daemons that share their results through a NATS broker. Safe
// from any thread.
class Fleet {
 public:
  using FindStudy =
      std::function<absl::StatusOr<std::shared_ptr<const Study>>(const v1::StudySelector&)>;
  // Asks for a background check of the study.
  using RequestCheck = std::function<void(const Study&)>;

  // Fails only for settings that cannot work. For as long as the result lives, it connects to the
  // broker in the background and sends whatever is stored. The references must outlive it.
  static absl::StatusOr<std::unique_ptr<Fleet>> Start(const FleetSettings& settings,
                                                      Database& database, ResultStore& results);
  virtual ~Fleet() = default;

  // Reads the fleet's reports on the study, for one turn on a device. This object and `study` must
  // outlive the result.
  virtual std::unique_ptr<Peers> Join(const Study& study) = 0;

  // Starts a thread that asks for a check whenever the fleet has a new winner for a study of which
  // this node has results. This object must outlive the thread.
  virtual std::jthread Watch(FindStudy find_study, RequestCheck request_check) = 0;

  // Waits for neither the broker nor the database.
  virtual v1::FleetStatus Status() const = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_FLEET_FLEET_H_
