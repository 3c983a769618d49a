#ifndef HONE_DAEMON_COUNTER_COMPILER_H_
#define HONE_DAEMON_COUNTER_COMPILER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/counter/oclgrind.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// Builds the plan into IR that is optimized, has each kernel as one function, and holds only what
// Oclgrind can interpret. For a check, each access to shared memory is one that the source makes,
// at the place where it does. UNIMPLEMENTED, with the reason, if Oclgrind cannot build it.
absl::StatusOr<std::unique_ptr<oclgrind::Program>> Compile(const oclgrind::Context& context,
                                                           const v1::Plan& plan,
                                                           const v1::Device& device,
                                                           bool for_check);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_COMPILER_H_
