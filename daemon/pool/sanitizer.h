#ifndef HONE_DAEMON_POOL_SANITIZER_H_
#define HONE_DAEMON_POOL_SANITIZER_H_

// Runs a plan on its device under NVIDIA's compute-sanitizer, which finds races in shared memory.

#include "daemon/pool/simulator.h"

namespace hone {

// Serves Simulator::Run() with a new one of its sanitized workers.
absl::StatusOr<worker::Reply> RunSanitized(Worker& process, const Simulator& simulator,
                                           const SizedPlan& sized, absl::Duration budget);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_SANITIZER_H_
