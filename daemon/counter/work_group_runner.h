#ifndef HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_
#define HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_

#include <cstdint>
#include <vector>

#include "absl/time/time.h"
#include "daemon/counter/group_monitor.h"
#include "daemon/counter/sub_groups.h"

namespace hone::counter {

// The processor time that this process has used. Budgets are measured in it, so that results do not
// depend on how busy the machine is.
absl::Duration ProcessorTime();

// Runs one work-group as a GPU would. Oclgrind interprets each work-item, but the lanes of a wave
// execute each instruction together, diverge at a branch, and reconverge at its post-dominator.
// Oclgrind's FatalError passes through to the caller.
class WorkGroupRunner {
 public:
  // The references must outlive this object. `wave_size` is at most 64.
  WorkGroupRunner(const oclgrind::KernelInvocation& launch, int64_t index, int wave_size,
                  const InstructionInfos& infos, SubGroup& current, GroupMonitor& monitor);

  // Returns true if the work-group ran to its end, and false if the monitor stopped it or
  // ProcessorTime() passed `deadline`.
  bool Run(absl::Duration deadline);

 private:
  using LaneMask = uint64_t;

  // Lanes that are at one instruction, and go on together until `join`.
  struct Path {
    LaneMask lanes;
    const llvm::Instruction* join;
  };

  struct Wave {
    int id = 0;
    absl::Span<oclgrind::WorkItem* const> items;
    std::vector<Path> paths;  // A stack, of which only the top path runs.
    LaneMask live = 0;
    LaneMask at_barrier = 0;
    LaneMask at_collective = 0;  // Lanes that wait at a sub-group built-in for the other lanes.

    // The next instruction of the lowest of `lanes`.
    const llvm::Instruction* NextOf(LaneMask lanes) const;
    // The subset of `lanes` that is at that same instruction.
    LaneMask TogetherWithFirst(LaneMask lanes) const;
    // Pushes one path for each instruction that `lanes` are at.
    void Split(LaneMask lanes, const llvm::Instruction* join);
  };

  bool Step(Wave& wave);
  void Execute(Wave& wave, const InstructionInfo& info, LaneMask lanes);
  void ReportAtomic(const oclgrind::WorkItem& item, const llvm::Instruction& call);
  void ReleaseBarrier();

  const oclgrind::Kernel& kernel_;
  oclgrind::WorkGroup group_;
  oclgrind::Memory& global_memory_;
  const int wave_size_;
  const InstructionInfos& infos_;
  SubGroup& current_;
  GroupMonitor& monitor_;
  std::vector<oclgrind::WorkItem*> items_;
  std::vector<Wave> waves_;
  const InstructionInfo* barrier_ = nullptr;  // The first barrier that any lane waits at.
  int arrived_ = 0;                           // The work-items that wait at barrier_.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_
