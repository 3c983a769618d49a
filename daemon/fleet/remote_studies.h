#ifndef HONE_DAEMON_FLEET_REMOTE_STUDIES_H_
#define HONE_DAEMON_FLEET_REMOTE_STUDIES_H_

#include "daemon/fleet/broker_link.h"
#include "daemon/tuning/history.h"

namespace hone::fleet {

// Lists the fleet's other studies of the same workload that have had a winner, on any device model.
// Their trials are fetched on demand, and only until the link's timeout has passed. `link` must
// outlive the result.
RemoteStudies FindRemoteStudies(BrokerLink& link, const Study& study);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_REMOTE_STUDIES_H_
