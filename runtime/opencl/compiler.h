#ifndef HONE_RUNTIME_OPENCL_COMPILER_H_
#define HONE_RUNTIME_OPENCL_COMPILER_H_

#include <memory>

#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// `context` must outlive the compiler and its modules' checks.
std::unique_ptr<Compiler> MakeCompiler(const Context& context);

// The finished code of a plan that has a target. Throws as Compiler::Compile() does.
v1::Binary CompileBinary(const Context& context, const v1::Plan& plan);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_COMPILER_H_
