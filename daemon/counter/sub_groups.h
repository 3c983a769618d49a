#ifndef HONE_DAEMON_COUNTER_SUB_GROUPS_H_
#define HONE_DAEMON_COUNTER_SUB_GROUPS_H_

#include <cstdint>
#include <string>

#include "absl/types/span.h"
#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// The wave that is being stepped, as the sub-group built-ins see it: a sub-group is a wave.
struct SubGroup {
  absl::Span<oclgrind::WorkItem* const> items;
  uint64_t active = 0;  // The lanes at this instruction, a bit for each.
  int lane = 0;         // The lane that is executing now.
  int id = 0;
  int count = 0;     // The number of waves in the work-group.
  int max_size = 0;  // The wave size. Only a work-group's last wave may have fewer items.
};

// Registers the functions that shim.cl declares with Oclgrind. `current` must outlive their calls.
void InstallSubGroups(SubGroup& current);

// The lanes whose first arguments make up the current lane's result of the built-in `name`.
uint64_t SourceLanes(const SubGroup& wave, const llvm::CallInst& call, const std::string& name);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SUB_GROUPS_H_
