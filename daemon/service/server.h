#ifndef HONE_DAEMON_SERVICE_SERVER_H_
#define HONE_DAEMON_SERVICE_SERVER_H_

#include "daemon/access/endpoints.h"
#include "daemon/service/service.h"

namespace hone {

// Serves hone.v1.Hone, gRPC health and reflection for as long as `while_serving` runs. Then gives
// the calls under way a moment to end, and cancels the rest. An error means that it never served.
absl::Status Serve(Endpoints endpoints, const ServiceParts& parts,
                   const std::function<void()>& while_serving);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVER_H_
