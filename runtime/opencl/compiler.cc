#include "runtime/opencl/compiler.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/spelling.h"
#include "core/workload/source/source.h"
#include "runtime/opencl/named_types.h"
#include "runtime/opencl/queue.h"
#include "runtime/opencl/signature.h"

namespace hone::runtime::opencl {
namespace {

// The log, under its first error as a summary.
std::string BuildDetail(const cl::BuildError& error) {
  std::string log;
  for (const auto& [device, text] : error.getBuildLog()) log += text;
  absl::StripAsciiWhitespace(&log);
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    if (!absl::StrContains(line, "error")) continue;
    return absl::StartsWith(log, line) ? log : absl::StrCat(line, "\n", log);
  }
  return absl::StrCat(ErrorText(error), "\n", log);
}

class OpenClModule : public Module {
 public:
  OpenClModule(const Context& context, const v1::Plan& plan)
      : context_(context), types_(context, plan), program_(types_.Build(plan)) {}

  int64_t Check(const BoundPlan& plan) override try {
    const std::vector<std::string> names =
        absl::StrSplit(program_.getInfo<CL_PROGRAM_KERNEL_NAMES>(), ';', absl::SkipEmpty());
    int64_t local_bytes = 0;
    for (const auto* launches : {&plan.prepare, &plan.launches}) {
      for (const BoundLaunch& launch : *launches) {
        if (std::ranges::find(names, launch.kernel) == names.end()) {
          throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                               absl::StrCat("the source has no kernel \"", launch.kernel, "\"",
                                            Suggestion(launch.kernel, names)));
        }
        const cl::Kernel kernel(program_, launch.kernel.c_str());
        local_bytes = std::max(local_bytes, CheckArguments(context_, plan, launch, kernel, types_));
      }
    }
    return local_bytes;
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  bool TakesThreeLanes(const BoundPlan& plan, size_t buffer) const override try {
    bool is_taken = false;
    for (const BoundLaunch& launch : plan.launches) {
      if (!launch.Takes(buffer)) continue;
      is_taken = true;
      if (!PointsToThreeLanes(plan, launch, {program_, launch.kernel.c_str()}, buffer))
        return false;
    }
    return is_taken;
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::string BuildLog() const override try {
    return program_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context_.device);
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::unique_ptr<Kernel> Load(const BoundLaunch& launch) const override {
    return std::make_unique<OpenClKernel>(program_, launch);
  }

 private:
  const Context& context_;
  NamedTypes types_;
  const cl::Program program_;
};

class OpenClCompiler : public Compiler {
 public:
  explicit OpenClCompiler(const Context& context) : context_(context) {}

  std::shared_ptr<Module> Compile(const v1::Plan& plan) const override try {
    return std::make_shared<OpenClModule>(context_, plan);
  } catch (const cl::BuildError& error) {
    throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                         RestoreLineNumbers(BuildDetail(error), plan.source()));
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::string TrivialSource() const override {
    return "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }";
  }

 private:
  const Context& context_;
};

}  // namespace

std::unique_ptr<Compiler> MakeCompiler(const Context& context) {
  return std::make_unique<OpenClCompiler>(context);
}

}  // namespace hone::runtime::opencl
