#ifndef HONE_DAEMON_ACCESS_CONNECTION_FILTER_H_
#define HONE_DAEMON_ACCESS_CONNECTION_FILTER_H_

#include <sys/socket.h>

#include <functional>
#include <thread>
#include <vector>

#include "daemon/access/listener.h"
#include "daemon/access/refusals.h"

namespace hone {

// Accepts connections on its own thread, and passes on those that it admits. It refuses this
// process's descendants, which are the workers and anything that a kernel has started. It also
// refuses TCP connections that come too fast or would use up the descriptors.
//
// The process must be a child subreaper, or an orphaned descendant would not be recognized.
class ConnectionFilter {
 public:
  static constexpr double kConnectionsPerSecond = 100;  // From one IP address.
  static constexpr int kMostTcpConnections = 4096;

  using OnAdmitted = std::function<void(Descriptor connection, const Listener& from)>;

  // `listeners` and `refusals` must outlive this object. `on_admitted` runs on the filter's thread.
  ConnectionFilter(const std::vector<Listener>& listeners, Refusals& refusals,
                   OnAdmitted on_admitted);

 private:
  void Serve(const std::stop_token& stop);
  void Accept(const Listener& listener);
  bool AdmitLocal(const Descriptor& connection);
  bool AdmitRemote(const Descriptor& connection, const sockaddr_storage& peer);

  const std::vector<Listener>& listeners_;
  Refusals& refusals_;
  const OnAdmitted on_admitted_;
  RateLimit connection_limit_{kConnectionsPerSecond};
  std::jthread thread_;
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_CONNECTION_FILTER_H_
