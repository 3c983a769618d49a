// Which plans an exported header holds.

#ifndef HONE_DAEMON_SERVICE_SHIPPED_H_
#define HONE_DAEMON_SERVICE_SHIPPED_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/header/header.h"
#include "daemon/store/results.h"

namespace hone {

// For each device name and sizes, the plan to ship, or else what has failed there. Empty if there
// is no plan at all.
//
// A header knows a device by its name alone, so what has failed under any of its drivers is left
// out, and the next plan that has passed takes its place.
absl::StatusOr<std::vector<ExportedStudy>> ListShipped(
    ResultStore& results, const std::shared_ptr<const Workload>& workload);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_SHIPPED_H_
