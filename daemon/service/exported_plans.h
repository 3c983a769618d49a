#ifndef HONE_DAEMON_SERVICE_EXPORTED_PLANS_H_
#define HONE_DAEMON_SERVICE_EXPORTED_PLANS_H_

#include <memory>
#include <vector>

#include "core/header/header.h"
#include "daemon/store/results.h"

namespace hone {

// Chooses what an exported header holds for each device name and sizes: a plan, or else the
// candidates that have failed there. The result is empty if there is no plan at all.
//
// A header knows a device by its name alone. So a candidate that has failed under any of that
// device's drivers is left out, and the next one that has passed takes its place. So is one
// that has a target, if `compile` gives no code for it.
absl::StatusOr<std::vector<ExportedStudy>> ListExportedPlans(
    ResultStore& results, const std::shared_ptr<const Workload>& workload,
    const BinarySource& compile = {});

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_EXPORTED_PLANS_H_
