#ifndef HONE_DAEMON_COUNTER_LAUNCH_H_
#define HONE_DAEMON_COUNTER_LAUNCH_H_

#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "daemon/counter/oclgrind.h"
#include "runtime/bound_plan.h"

namespace hone::counter {

// One of a plan's launches, in Oclgrind's terms.
struct OclgrindLaunch {
  std::unique_ptr<oclgrind::Kernel> kernel;  // With its arguments set.
  unsigned dimensions = 1;
  oclgrind::Size3 global{1, 1, 1};
  oclgrind::Size3 local{1, 1, 1};
};

// `addresses` has each buffer's, by its position in the plan. Where the driver would choose the
// work-group, it is the largest of up to 256 work-items that divides the launch.
absl::StatusOr<OclgrindLaunch> LoadLaunch(oclgrind::Program& program,
                                          const runtime::BoundLaunch& launch,
                                          std::span<const size_t> addresses);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAUNCH_H_
