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

// Follows marks through the values of one work-group's work-items, and to and from memory.
//
// Oclgrind's own plugin for uninitialized values does not serve: it reports every store of one to
// global memory, even to scratch that nobody reads, and knows nothing of skipped work-groups or of
// sub-groups.
class MarkTracker {
 public:
  explicit MarkTracker(MemoryMarks& memory_marks) : memory_marks_(memory_marks) {}

  void BeginGroup(int item_count);

  // These surround one work-item's step, and the accesses come between them. Before() gives the
  // blend of the marks on the addresses that the step uses, or on its branch's condition.
  Mark Before(const InstructionInfo& info, const SubGroup& wave);
  void After(const InstructionInfo& info, const SubGroup& wave);

  // An access by `operation`, which for a work-group's asynchronous copy comes outside any step.
  void Load(const InstructionInfo& info, const oclgrind::Memory& memory, size_t address,
            size_t size);
  // The result also counts a guess in the value that is stored.
  MemoryMarks::Replaced Store(const InstructionInfo& info, const oclgrind::Memory& memory,
                           size_t address, size_t size);
  void Atomic(const InstructionInfo& info, const oclgrind::Memory& memory, size_t address,
              size_t size);

 private:
  struct ItemMarks {
    absl::flat_hash_map<const llvm::Value*, Marks> values;  // Only those that have marks.
    // A block's phis all read before any is set.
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
  int index_ = 0;  // Of the work-item that steps.
  const oclgrind::WorkItem* item_ = nullptr;
  Marks loaded_;  // By the latest load.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MARK_TRACKER_H_
