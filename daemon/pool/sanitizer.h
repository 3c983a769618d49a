#ifndef HONE_DAEMON_POOL_SANITIZER_H_
#define HONE_DAEMON_POOL_SANITIZER_H_

// Runs a plan on its device under NVIDIA's compute-sanitizer, which finds races in shared memory.

#include "daemon/pool/simulator.h"

namespace hone {

// The settings of a worker that runs under `settings.sanitizer_program`.
WorkerSettings UnderSanitizer(WorkerSettings settings);

// Serves Simulator::Run() with `simulator.sanitized_worker`, and leaves that worker stopped.
absl::StatusOr<worker::Reply> RunSanitized(const Simulator& simulator, const SizedPlan& sized,
                                           absl::Duration budget);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SANITIZER_H_
