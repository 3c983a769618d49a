#ifndef HONE_DAEMON_COUNTER_COMPILER_H_
#define HONE_DAEMON_COUNTER_COMPILER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/counter/oclgrind.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// Builds the plan into optimized IR that Oclgrind can interpret, with each kernel inlined into one
// function. With `for_check`, no access to shared memory is added or moved. UNIMPLEMENTED, with the
// reason, if Oclgrind cannot build the plan.
absl::StatusOr<std::unique_ptr<oclgrind::Program>> Compile(const oclgrind::Context& context,
                                                           const v1::Plan& plan,
                                                           const v1::Device& device,
                                                           bool for_check);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_COMPILER_H_
