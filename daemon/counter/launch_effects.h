#ifndef HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_
#define HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_

#include <set>
#include <string>

#include "daemon/counter/instruction_info.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// What any work-group of a launch might do to the buffers, judged by the kernel's code alone.
struct LaunchEffects {
  // The buffers that it may write to.
  std::set<std::string> changed;
  // The buffers that it may overwrite regardless of their contents. An atomic_add only changes one.
  std::set<std::string> replaced;
  // Whether work-groups may see each other's writes, through atomics or volatile accesses.
  bool communicates = false;
};

LaunchEffects FindEffects(const InstructionInfos& infos, const v1::Launch& launch);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAUNCH_EFFECTS_H_
