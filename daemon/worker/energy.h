#ifndef HONE_DAEMON_WORKER_ENERGY_H_
#define HONE_DAEMON_WORKER_ENERGY_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/stats/power.h"
#include "daemon/worker/device_context.h"
#include "daemon/worker/nvml.h"

namespace hone {

// A sample of an energy study. Runs a plan back to back until stats::PowerGauge has a window, and
// gives the mean time and joules of a run within it. `run_time` is about how long a run takes, and
// `enqueue_run` queues one and adds its launches' events. Fails if the counter stands still.
absl::StatusOr<worker::Run> MeasureEnergy(
    DeviceContext& context, const Nvml& nvml, stats::PowerHistory& history, absl::Duration run_time,
    const std::function<void(std::vector<runtime::Event>&)>& enqueue_run);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_ENERGY_H_
