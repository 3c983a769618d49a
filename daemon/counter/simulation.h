#ifndef HONE_DAEMON_COUNTER_SIMULATION_H_
#define HONE_DAEMON_COUNTER_SIMULATION_H_

#include <deque>

#include "absl/status/statusor.h"
#include "daemon/counter/lazy_buffer.h"
#include "hone/worker/worker.pb.h"
#include "runtime/bound_plan.h"

namespace hone::counter {

// Runs a plan in Oclgrind on `buffers`, to which it adds the scratch and the prepared buffers. A
// fault in the kernel is reported in the reply; an error means that Oclgrind cannot run the plan.
// Call it once in a process.
absl::StatusOr<worker::Reply> Simulate(const worker::Simulate& request, const v1::Device& device,
                                       std::deque<LazyBuffer>& buffers, runtime::CallValues values);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SIMULATION_H_
