#ifndef HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_
#define HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>

#include "daemon/counter/oclgrind.h"
#include "hone/v1/plan.pb.h"

namespace hone::counter {

// How one of a kernel's IR instructions is counted and checked.
struct InstructionInfo {
  // Phis, allocas and the like, which no processor executes, are free.
  enum class Kind : uint8_t { kFree, kInteger, kFloat, kMemory, kControl, kWave, kAtomic };

  const llvm::Instruction* instruction = nullptr;
  std::string callee;  // The demangled name of the built-in that it calls, or empty.
  Kind kind = Kind::kInteger;
  int flops = 0;  // For one work-item.
  // Whether it is a load or store that is meant to run alongside other work-items' atomics: a
  // volatile access to global memory, or a load from an address that an atomic also updates.
  bool acts_as_atomic = false;
  // Whether it stores what it loads: memcpy, an asynchronous copy, or the wait that performs one.
  bool copies = false;
  bool is_branch = false;
  // Where a branch's paths meet again. Null if they meet only at the kernel's end.
  const llvm::Instruction* join = nullptr;
};

using InstructionInfos = std::unordered_map<const llvm::Instruction*, InstructionInfo>;

InstructionInfos ClassifyInstructions(const llvm::Function& kernel);

// Returns "file:line" in the user's source.
std::string SourceLine(const llvm::Instruction& instruction);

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

#endif  // HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_
