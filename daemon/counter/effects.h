#ifndef HONE_DAEMON_COUNTER_EFFECTS_H_
#define HONE_DAEMON_COUNTER_EFFECTS_H_

#include <set>
#include <string>

#include "daemon/counter/operations.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// What any work-group of a launch might do to the buffers, judged by the kernel's code alone.
struct Effects {
  std::set<std::string> changed;
  // Those of them that it may write without regard to what they held, as atomic_add does not.
  std::set<std::string> replaced;
  // Whether its work-groups may see each other's writes, through atomics or volatile accesses.
  bool communicates = false;
};

Effects FindEffects(const Operations& operations, const v1::Launch& launch);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_EFFECTS_H_
