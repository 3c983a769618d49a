#ifndef HONE_DAEMON_COUNTER_MEMORY_MARKS_H_
#define HONE_DAEMON_COUNTER_MEMORY_MARKS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/counter/address_map.h"
#include "daemon/counter/instruction_info.h"
#include "daemon/counter/shadow_memory.h"

namespace hone::counter {

// Holds the Mark of every byte of memory, through all of a plan's launches. Local memory, scratch
// and `out` buffers start unwritten. Bytes that a skipped work-group might have written count as
// written but uncertain. All addresses must be valid.
class MemoryMarks {
 public:
  // What a store found in the bytes that it replaced.
  struct Replaced {
    bool all_stored = true;  // Whether each byte had been stored before, or given by the host.
    bool uncertain = false;
  };

  explicit MemoryMarks(const AddressMap& addresses) : addresses_(addresses) {}

  void BeginLaunch(LaunchEffects effects);
  // Notes that some work-groups before the next one were skipped.
  void NoteSkippedGroups();
  void EndLaunch(bool ran_all);
  void BeginGroup(int item_count);
  // Makes the stores of a work-group that stopped early uncertain, as it might have replaced them.
  void AbandonGroup();

  // `item` matters only for private memory.
  Marks Load(const oclgrind::Memory& memory, int item, size_t address, size_t size,
             const llvm::Instruction& instruction);
  Replaced Store(const oclgrind::Memory& memory, int item, size_t address, size_t size,
                 MarksView marks, const llvm::Instruction& instruction);

  // Returns the mark of a private variable that has not been assigned yet.
  Mark UnwrittenVariable(const llvm::Instruction& marker);
  // Returns "a value that nothing wrote: it comes from ...", for a mark with unwritten bits.
  std::string Describe(const Mark& mark) const;
  // Describes the first unwritten value left in an output, if any. Call it after the last launch.
  std::optional<std::string> FindUnwrittenOutput() const;

 private:
  // Where an unwritten value came from, and the store that put it in an output.
  struct Origin {
    std::string text;
    const llvm::Instruction* output_store = nullptr;
  };

  // A buffer's cells that were stored before these times may since have been changed or replaced by
  // a skipped work-group.
  struct SkippedWrites {
    int changed = 0;
    int replaced = 0;
  };

  ShadowMemory& ShadowOf(const oclgrind::Memory& memory, int item);
  SkippedWrites SkippedWritesOf(const LazyBuffer* buffer) const;
  static Mark CurrentMark(const ShadowMemory::Cell& cell, bool starts_unwritten,
                          const SkippedWrites& skipped);
  template <typename Make>
  uint16_t OriginFor(const llvm::Instruction& instruction, int space, size_t number, Make make);

  const AddressMap& addresses_;
  LaunchEffects effects_;
  uint16_t time_ = 0;  // Goes up by two with each launch; time_ + 1 is that launch's end.
  std::map<std::string, SkippedWrites> skipped_writes_;
  ShadowMemory global_;
  ShadowMemory local_;
  std::vector<ShadowMemory> private_;
  // This work-group's stores to global memory, as addresses and sizes.
  std::vector<std::pair<size_t, size_t>> group_stores_;
  std::vector<Origin> origins_ = {{"memory that nothing wrote"}};
  std::map<std::tuple<const llvm::Instruction*, int, size_t>, uint16_t> origin_numbers_;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MEMORY_MARKS_H_
