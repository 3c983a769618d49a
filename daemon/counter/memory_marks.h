#ifndef HONE_DAEMON_COUNTER_MEMORY_MARKS_H_
#define HONE_DAEMON_COUNTER_MEMORY_MARKS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/counter/launch_effects.h"
#include "daemon/counter/address_map.h"
#include "daemon/counter/shadow_memory.h"

namespace hone::counter {

// The marks on all of memory, over the launches of one run. Local memory, scratch and `out` buffers
// start unwritten. What a skipped work-group might have written counts as written, and as a guess.
// Addresses must be valid.
class MemoryMarks {
 public:
  // What a store found in the bytes that it replaced.
  struct Replaced {
    bool all_stored = true;  // Or given by the host; if not, they held their value by chance.
    bool uncertain = false;
  };

  explicit MemoryMarks(const AddressMap& addresses) : addresses_(addresses) {}

  void BeginLaunch(LaunchEffects effects);
  // The next work-group does not follow all those before it.
  void NoteSkippedGroups();
  void EndLaunch(bool ran_all);
  void BeginGroup(int item_count);
  // The work-group stops before its end, so what it has stored may not be its last word.
  void AbandonGroup();

  // `item` matters only for private memory.
  Marks Load(const oclgrind::Memory& memory, int item, size_t address, size_t size,
             const llvm::Instruction& instruction);
  Replaced Store(const oclgrind::Memory& memory, int item, size_t address, size_t size,
                 MarksView marks, const llvm::Instruction& instruction);

  // The mark of a private variable's first value.
  Mark UnwrittenVariable(const llvm::Instruction& marker);
  // "a value that nothing wrote: it comes from ...", for a mark with unwritten bits.
  std::string Describe(const Mark& mark) const;
  // After the last launch: the fault, if a store has left an unwritten value in an output.
  std::optional<std::string> FindUnwrittenOutput() const;

 private:
  struct Origin {
    std::string text;
    const llvm::Instruction* output_store = nullptr;
  };

  // Cells stored before these times may have been written since by a skipped work-group.
  struct SkippedWrites {
    int changed = 0;
    int replaced = 0;
  };

  ShadowMemory& ShadowOf(const oclgrind::Memory& memory, int item);
  SkippedWrites SkippedWritesOf(const LazyBuffer* buffer) const;
  static Mark CurrentMark(const ShadowMemory::Cell& cell, bool starts_unwritten, const SkippedWrites& skipped);
  template <typename Make>
  uint16_t OriginFor(const llvm::Instruction& instruction, int space, size_t number, Make make);

  const AddressMap& addresses_;
  LaunchEffects effects_;
  uint16_t time_ = 0;  // Goes up by two with each launch.
  std::map<std::string, SkippedWrites> skipped_writes_;
  ShadowMemory global_;
  ShadowMemory local_;
  std::vector<ShadowMemory> private_;
  std::vector<std::pair<size_t, size_t>> group_stores_;  // Addresses and sizes, in global memory.
  std::vector<Origin> origins_ = {{"memory that nothing wrote"}};
  std::map<std::tuple<const llvm::Instruction*, int, size_t>, uint16_t> origin_numbers_;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MEMORY_MARKS_H_
