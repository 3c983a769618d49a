#ifndef HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_
#define HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_

#include <set>
#include <string>

#include "daemon/counter/instruction_info.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// What any work-group of a launch might do to the buffers, judged by the kernel's code alone.
struct LaunchEffects {
  std::set<std::string> changed;
  // Those of them that it may write without regard to what they held, as atomic_add does not.
  std::set<std::string> replaced;
  // Whether its work-groups may see each other's writes, through atomics or volatile accesses.
  bool communicates = false;
};

LaunchEffects FindEffects(const InstructionInfos& infos, const v1::Launch& launch);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_
