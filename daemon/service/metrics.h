#ifndef HONE_DAEMON_SERVICE_METRICS_H_
#define HONE_DAEMON_SERVICE_METRICS_H_

#include <memory>
#include <string>

#include "daemon/service/status_reporter.h"

namespace prometheus {
class Collectable;
class Exposer;
}  // namespace prometheus

namespace hone {

// Serves Prometheus metrics over HTTP until it is destroyed.
class MetricsServer {
 public:
  // Metrics need no credentials, so `address` must be on loopback. Port 0 picks a free port.
  static absl::StatusOr<MetricsServer> Listen(const std::string& address);

  const std::string& url() const { return url_; }
  // `reporter` must outlive the server.
  void Publish(const StatusReporter& reporter);

 private:
  std::string url_;
  std::shared_ptr<prometheus::Collectable> collector_;
  std::shared_ptr<prometheus::Exposer> exposer_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_METRICS_H_
