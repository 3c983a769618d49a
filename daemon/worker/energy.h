#ifndef HONE_DAEMON_WORKER_ENERGY_H_
#define HONE_DAEMON_WORKER_ENERGY_H_

#include <functional>

#include "absl/status/statusor.h"
#include "daemon/worker/nvml.h"
#include "daemon/worker/program.h"

namespace hone {

// A sample of an energy study. Runs `program` back to back until stats::PowerGauge has a
// window, and gives the mean time and joules of a run within it. `restore` queues what precedes
// each, and `run_time` is about how long one takes. Fails if the counter stands still.
absl::StatusOr<worker::Reply> MeasureEnergy(const Context& context, const Nvml& nvml,
                                            Program& program, const BuffersByName& buffers,
                                            const std::function<void()>& restore,
                                            absl::Duration run_time);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_ENERGY_H_
