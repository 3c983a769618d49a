// Changes to a module's IR that let the check see what the source does, and only that.

#ifndef HONE_DAEMON_COUNTER_IR_REWRITES_H_
#define HONE_DAEMON_COUNTER_IR_REWRITES_H_

#include <string>
#include <string_view>

#include "daemon/counter/oclgrind.h"

namespace hone::counter {

// The built-in whose result stands for what a private variable holds before it is written.
inline constexpr std::string_view kUnwrittenMarker = "hone_unwritten";

// Starts each private variable with a marker, where the optimizer would choose any value that suits
// it, and has a struct that is copied to global memory get zeros for padding. Precedes all passes.
void MarkPrivateVariables(llvm::Module& module);
// The name of the variable that a marker stands for.
std::string MarkedVariable(const llvm::Instruction& marker);

// Has a read of a shared vector's components, as in `tile[k].x`, load only those, where Clang loads
// them all. Precedes all passes.
void NarrowComponentLoads(llvm::Module& module);

// Keeps a private variable in memory if it is accessed at a constant place outside it, since
// splitting it into registers would drop that access. Precedes each run of the pass that splits.
void KeepOutOfBoundsPrivateAccesses(llvm::Module& module);

// Between these two, no pass moves, adds or merges an access to memory that work-items share.
void ProtectSharedAccesses(llvm::Module& module);
void UnprotectSharedAccesses(llvm::Module& module);

// Oclgrind sets a block's phis only as it executes the instruction after them, but the operands of
// an atomic or a sub-group built-in are read before that. So this puts a cast that does nothing
// between phis and a call. Follows all passes.
void SeparatePhisFromCalls(llvm::Module& module);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_IR_REWRITES_H_
