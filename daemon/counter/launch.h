#ifndef HONE_DAEMON_COUNTER_LAUNCH_H_
#define HONE_DAEMON_COUNTER_LAUNCH_H_

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/counter/oclgrind.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// One of a plan's launches, in Oclgrind's terms.
struct BoundLaunch {
  std::unique_ptr<oclgrind::Kernel> kernel;  // With its arguments set.
  unsigned dimensions = 1;
  oclgrind::Size3 global{1, 1, 1};
  oclgrind::Size3 local{1, 1, 1};
};

// `addresses` has each buffer's by its name. Where the driver would choose the work-group, it is
// the largest of up to 256 work-items that divides the launch.
absl::StatusOr<BoundLaunch> Bind(oclgrind::Program& program, const v1::Launch& launch,
                                 const std::map<std::string, size_t>& addresses);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAUNCH_H_
