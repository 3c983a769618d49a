#ifndef HONE_DAEMON_SERVICE_SERVER_H_
#define HONE_DAEMON_SERVICE_SERVER_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/service/handlers.h"
#include "daemon/service/profiler.h"
#include "daemon/service/queries.h"
#include "daemon/service/shipping.h"

namespace hone {

// What the calls of hone.v1.Hone run.
struct Calls {
  Handlers& handlers;
  Queries& queries;
  Shipping& shipping;
  Profiler& profiler;
  std::function<void()> request_stop;
};

// Serves hone.v1.Hone, gRPC health and reflection until it is destroyed.
class Server {
 public:
  // What `calls` refers to must outlive it.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const std::string& address, Calls calls);
  // Gives the calls under way a moment to end, then cancels them.
  ~Server();

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVER_H_
