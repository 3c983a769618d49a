#ifndef HONE_DAEMON_SERVICE_SERVICE_H_
#define HONE_DAEMON_SERVICE_SERVICE_H_

#include <functional>
#include <memory>

#include "daemon/service/doctor.h"
#include "daemon/service/handlers.h"
#include "daemon/service/profiler.h"
#include "daemon/service/queries.h"
#include "daemon/service/shipping.h"
#include "daemon/service/status_reporter.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hone {

// What the calls of hone.v1.Hone run.
struct ServiceParts {
  Handlers& handlers;
  Queries& queries;
  Shipping& shipping;
  Profiler& profiler;
  const StatusReporter& monitor;
  Doctor& doctor;
  std::function<void()> request_stop;
};

// `refusals` and what `calls` refers to must outlive it.
std::unique_ptr<grpc::Service> MakeService(ServiceParts calls, Refusals& refusals);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVICE_H_
