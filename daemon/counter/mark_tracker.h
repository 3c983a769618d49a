#ifndef HONE_DAEMON_COUNTER_MARK_TRACKER_H_
#define HONE_DAEMON_COUNTER_MARK_TRACKER_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "daemon/counter/memory_marks.h"
#include "daemon/counter/propagation.h"
#include "daemon/counter/sub_groups.h"

namespace hone::counter {

// Propagates marks through the values of one work-group's work-items, and to and from memory.
//
// Oclgrind's own plugin for uninitialized values is not used. It reports every store of such a
// value to global memory, even to scratch that is never read, and it knows nothing of skipped
// work-groups or of sub-groups.
class MarkTracker {
 public:
  explicit MarkTracker(MemoryMarks& memory_marks) : memory_marks_(memory_marks) {}

  void BeginGroup(int item_count);

  // Call these around one work-item's step, with its accesses in between. Before returns the blend
  // of the marks on the step's addresses, or on its branch condition.
  Mark Before(const InstructionInfo& info, const SubGroup& wave);
  void After(const InstructionInfo& info, const SubGroup& wave);

  // These note an access by the instruction. An asynchronous copy's accesses come outside any step.
  void Load(const InstructionInfo& info, const oclgrind::Memory& memory, size_t address,
            size_t size);
  // The result is also uncertain if the stored value is.
  MemoryMarks::Replaced Store(const InstructionInfo& info, const oclgrind::Memory& memory,
                              size_t address, size_t size);
  void Atomic(const InstructionInfo& info, const oclgrind::Memory& memory, size_t address,
              size_t size);

 private:
  struct ItemMarks {
    absl::flat_hash_map<const llvm::Value*, Marks> values;  // Only the values that have marks.
    // The phis' new marks, held back because all of a block's phis read before any is set.
    std::vector<std::pair<const llvm::Value*, Marks>> phis;

    MarksView Of(const llvm::Value* value) const;
    void Set(const llvm::Value* value, Marks marks);
  };
  using OperandList = absl::InlinedVector<MarkedValue, 4>;

  OperandList OperandsOf(const InstructionInfo& info) const;
  Marks Result(const InstructionInfo& info, const SubGroup& wave);
  Marks CollectiveResult(const InstructionInfo& info, const SubGroup& wave) const;

  MemoryMarks& memory_marks_;
  std::vector<ItemMarks> items_;
  int index_ = 0;  // The index of the work-item that is stepping.
  const oclgrind::WorkItem* item_ = nullptr;
  Marks loaded_;  // The marks that the latest load read.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MARK_TRACKER_H_
