#ifndef HONE_RUNTIME_OPENCL_RETARGET_H_
#define HONE_RUNTIME_OPENCL_RETARGET_H_

// Builds OpenCL C for a target that NVIDIA's compiler cannot be asked for.
//
// The source puts the target's macro before each instruction that needs it. Only MarkedSource()
// defines that macro, as the start of a PTX comment, so a build by any other route fails. The
// program's binary is PTX, which Retarget() finishes and LoadBinary() loads.

#include <string>

#include "absl/status/statusor.h"
#include "core/workload/target.h"
#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// The source to give the compiler. What it builds lacks the marked instructions, and must not run.
std::string MarkedSource(const std::string& source, const CodeTarget& target);

// Gives the PTX of a marked source its target, and uncomments the marked instructions. Fails if it
// is not PTX for the target's base, or if the compiler has dropped or changed the marks. Pure.
absl::StatusOr<std::string> Retarget(const std::string& ptx, const CodeTarget& target);

// Retargets the binary of a program that was built from a marked source. Throws a BUILD_FAILED
// fault, or a cl::Error.
std::string FinishedCode(const Context& context, const cl::Program& marked,
                         const CodeTarget& target);

// Throws a BUILD_FAILED fault if the driver refuses the code, a cl::BuildError if it does not
// build, or another cl::Error.
cl::Program LoadBinary(const Context& context, const std::string& code, const std::string& options);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_RETARGET_H_
