// The input's first line is a kernel's name, and the rest is CUDA source.

#include "runtime/backend.h"
#include "runtime/cuda/translation_unit.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzCuda(const std::string& input) {
  const std::string name = input.substr(0, input.find('\n'));
  v1::Plan plan;
  plan.add_launches()->set_kernel(name);
  plan.set_source(input.substr(name.size()).erase(0, 1));
  for (const std::string& declared : runtime::cuda::DeclaredKernels(plan.source()))
    Require(!declared.empty(), "a kernel has a name");
  try {
    for (const std::string& each : runtime::cuda::Translate(plan).name_expressions)
      Require(each.find_first_of("#;{\"\n") == std::string::npos, "a name brings in no code");
  } catch (const runtime::CandidateFault& fault) {
    Require(fault.status == v1::TRIAL_STATUS_BUILD_FAILED, "a bad source fails its build");
  }
}

}  // namespace hone::fuzz
