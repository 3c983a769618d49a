#ifndef HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_
#define HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_

#include <cstdint>
#include <string>
#include <unordered_map>

#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// What one of a kernel's instructions counts as.
struct InstructionInfo {
  // Phis, allocas and the like, which no processor executes, are free.
  enum class Kind : uint8_t { kFree, kInteger, kFloat, kMemory, kControl, kWave, kAtomic };

  const llvm::Instruction* instruction = nullptr;
  std::string callee;  // The built-in that it calls, without its mangling; or empty.
  Kind kind = Kind::kInteger;
  int flops = 0;  // For one work-item.
  // A load or store that is meant to meet other work-items' atomics: a volatile one of global
  // memory, or the first look at a value that an atomic then updates.
  bool acts_as_atomic = false;
  // Whether it stores what it loads: memcpy, an asynchronous copy, or the wait that performs one.
  bool copies = false;
  bool is_branch = false;
  // Of a branch, where its paths meet again; null if only at the kernel's end.
  const llvm::Instruction* join = nullptr;
};

using InstructionInfos = std::unordered_map<const llvm::Instruction*, InstructionInfo>;

InstructionInfos ClassifyInstructions(const llvm::Function& kernel);

// "file:line" in the user's source.
std::string SourceLine(const llvm::Instruction& instruction);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_INSTRUCTION_INFO_H_
