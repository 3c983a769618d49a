#ifndef HONE_DAEMON_COUNTER_SIMULATION_H_
#define HONE_DAEMON_COUNTER_SIMULATION_H_

#include <deque>

#include "absl/status/statusor.h"
#include "daemon/counter/lazy_buffer.h"
#include "hone/worker/worker.pb.h"

namespace hone::counter {

// Runs a plan in Oclgrind on `buffers`, to which it adds the scratch. A fault that a check finds is
// in the reply; an error says why Oclgrind cannot run the plan. Once for each process.
absl::StatusOr<worker::Reply> Simulate(const worker::Simulate& request, const v1::Device& device,
                                       std::deque<LazyBuffer>& buffers);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SIMULATION_H_
