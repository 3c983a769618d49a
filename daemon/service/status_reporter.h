#ifndef HONE_DAEMON_SERVICE_STATUS_REPORTER_H_
#define HONE_DAEMON_SERVICE_STATUS_REPORTER_H_

#include <atomic>
#include <filesystem>
#include <functional>

#include "daemon/access/refusals.h"
#include "daemon/service/queries.h"

namespace hone {

// Gathers the daemon's status, for GetStatus and the metrics. Safe from any thread.
struct StatusReporter {
  // Waits for no device and for no writer of the database, and discovers no device.
  absl::StatusOr<v1::GetStatusResponse> GetStatus() const;

  v1::GetStatusResponse constants;  // The fields that never change.
  std::filesystem::path database_file;
  const ResultStore& results;
  DeviceList& devices;
  Scheduler& scheduler;
  ExplanationStore& explanations;
  const QueryTally& queries;
  const Refusals& refusals;
  const std::atomic<int64_t>& worker_restarts;
  std::function<v1::FleetStatus()> fleet_status;  // Set only in a fleet.
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_STATUS_REPORTER_H_
