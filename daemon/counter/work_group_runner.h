#ifndef HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_
#define HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_

#include <cstdint>
#include <vector>

#include "absl/time/time.h"
#include "daemon/counter/group_monitor.h"
#include "daemon/counter/sub_groups.h"

namespace hone::counter {

// The processor time that this process has used. Budgets go by it, so a busy machine changes no
// result.
absl::Duration ProcessorTime();

// Runs one work-group as a GPU would. Oclgrind interprets each work-item, but a wave's lanes take
// every instruction together, part at a branch where they disagree, and meet again at its
// post-dominator. Oclgrind's FatalError passes through.
class WorkGroupRunner {
 public:
  // The references must outlive it. `wave_size` is at most 64.
  WorkGroupRunner(const oclgrind::KernelInvocation& launch, int64_t index, int wave_size,
        const InstructionInfos& infos, SubGroup& current, GroupMonitor& monitor);

  // Whether it ended before the monitor stopped it, and before ProcessorTime() passed `deadline`.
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
    std::vector<Path> paths;  // The last one runs; each before it waits for it.
    LaneMask live = 0;
    LaneMask at_barrier = 0;
    LaneMask at_collective = 0;  // They wait at a sub-group built-in for lanes that may yet come.

    const llvm::Instruction* NextOf(LaneMask lanes) const;
    // Those of `lanes` that are where the first of them is.
    LaneMask TogetherWithFirst(LaneMask lanes) const;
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
  const InstructionInfo* barrier_ = nullptr;  // The first that any lane waits at.
  int arrived_ = 0;                     // At that one.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_WORK_GROUP_RUNNER_H_
