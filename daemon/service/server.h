#ifndef HONE_DAEMON_SERVICE_SERVER_H_
#define HONE_DAEMON_SERVICE_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/access/endpoints.h"
#include "daemon/service/service.h"

namespace hone {

// Serves hone.v1.Hone, gRPC health and reflection until it is destroyed.
class Server {
 public:
  // `refusals` and what `calls` refers to must outlive it.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Endpoints endpoints, Refusals& refusals,
                                                       ServiceParts calls);
  // Gives the calls under way a moment to end, then cancels them.
  ~Server();

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVER_H_
