#ifndef HONE_DAEMON_SERVICE_SERVER_H_
#define HONE_DAEMON_SERVICE_SERVER_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/service/handlers.h"

namespace hone {

// Serves hone.v1.Hone, gRPC health and reflection until it is destroyed.
class Server {
 public:
  // `handlers` must outlive it. The Stop call runs `request_stop`.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const std::string& address,
                                                       Handlers& handlers,
                                                       std::function<void()> request_stop);
  // Gives the calls under way a moment to end, then cancels them.
  ~Server();

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVER_H_
