#ifndef HONE_DAEMON_SERVICE_SERVICE_H_
#define HONE_DAEMON_SERVICE_SERVICE_H_

#include <functional>
#include <memory>

#include "daemon/service/doctor.h"
#include "daemon/service/export_handlers.h"
#include "daemon/service/handlers.h"
#include "daemon/service/status_reporter.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hone {

// The objects that answer the calls of hone.v1.Hone. They must outlive the service.
struct ServiceParts {
  Handlers& handlers;
  Queries& queries;
  ExportHandlers& exports;
  const StatusReporter& reporter;
  Doctor& doctor;
  Refusals& refusals;
  std::function<void()> request_stop;
};

// Returns the gRPC service, which passes each call on to one of `parts`.
std::unique_ptr<grpc::Service> MakeService(ServiceParts parts);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SERVICE_H_
