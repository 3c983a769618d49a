// Rewrites of the IR that make the race check see exactly the accesses that the source makes.

#ifndef HONE_DAEMON_COUNTER_IR_REWRITES_H_
#define HONE_DAEMON_COUNTER_IR_REWRITES_H_

#include <string>
#include <string_view>

#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// The built-in whose result stands for what a private variable holds before it is written.
inline constexpr std::string_view kUnwrittenMarker = "hone_unwritten";

// Initializes each private variable with a marker, since the optimizer would otherwise choose any
// value for it. Also zeroes the padding of structs copied to global memory. Run before all passes.
void MarkPrivateVariables(llvm::Module& module);
// The name of the variable that a marker stands for.
std::string MarkedVariable(const llvm::Instruction& marker);

// Makes a read such as `tile[k].x` load only the components that it names, whereas Clang loads the
// whole vector. Run before all passes.
void NarrowComponentLoads(llvm::Module& module);

// Keeps a private variable in memory if it is accessed out of bounds at a constant offset, since
// splitting it into registers would drop that access. Run before each SROA pass.
void KeepOutOfBoundsPrivateAccesses(llvm::Module& module);

// Between these two calls, no pass moves, adds or merges an access to memory that work-items share.
void ProtectSharedAccesses(llvm::Module& module);
void UnprotectSharedAccesses(llvm::Module& module);

// Puts a cast that does nothing between a block's phis and a call. Oclgrind sets phis only when it
// executes the next instruction, but the operands of an atomic or a sub-group built-in are read
// before that. Run after all passes.
void SeparatePhisFromCalls(llvm::Module& module);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_IR_REWRITES_H_
