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
  // They have no credentials, so `address` must be on loopback. Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<MetricsServer>> Listen(const std::string& address);
  ~MetricsServer();

  const std::string& url() const { return url_; }
  // `monitor` must outlive the server.
  void Publish(const StatusReporter& monitor);

 private:
  MetricsServer();

  std::string url_;
  std::shared_ptr<prometheus::Collectable> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_METRICS_H_
