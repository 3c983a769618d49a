#ifndef HONE_RUNTIME_CUDA_TRANSLATION_UNIT_H_
#define HONE_RUNTIME_CUDA_TRANSLATION_UNIT_H_

// The text that NVRTC gets for a plan, and what the names that it returns say about the kernels.

#include <string>
#include <vector>

#include "hone/v1/plan.pb.h"

namespace hone::runtime::cuda {

struct TranslationUnit {
  std::string source;
  std::vector<std::string> kernels;
  std::vector<std::string> symbols;
  // Two for each kernel and then for each symbol: its address, and one whose lowered name describes
  // its type.
  std::vector<std::string> name_expressions;
};

// Throws a BUILD_FAILED fault if a name or an included header could mean anything else.
TranslationUnit Translate(const v1::Plan& plan);

// `lowered_names` are those of the unit's name expressions.
std::vector<v1::EntryPoint> EntryPointsOf(const TranslationUnit& unit,
                                          const std::vector<std::string>& lowered_names);

// The names that follow __global__ in a source, for suggestions.
std::vector<std::string> DeclaredKernels(const std::string& source);

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_TRANSLATION_UNIT_H_
