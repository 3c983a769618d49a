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
#include "runtime/opencl/retarget.h"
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

// Calls `build`, and throws a fault in place of the compiler's refusal of `source`.
template <typename Build>
auto Compiling(const std::string& source, const Build& build) {
  try {
    return build();
  } catch (const cl::BuildError& error) {
    throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                         RestoreLineNumbers(BuildDetail(error), source));
  } catch (const cl::Error& error) {
    throw Classify(error);
  }
}

// Null if the plan has none. Throws a fault if the device cannot run it.
const CodeTarget* TargetOf(const Context& context, const v1::Plan& plan) {
  if (plan.target().empty()) return nullptr;
  const CodeTarget* target = FindCodeTarget(plan.target());
  if (target == nullptr) {
    throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                         absl::StrCat("this version of Hone lacks the target ", plan.target()));
  }
  if (context.info.compute_capability() == target->compute_capability) return target;
  throw CandidateFault(
      v1::TRIAL_STATUS_BUILD_FAILED,
      absl::StrCat(context.info.name(), " cannot run the target ", target->name,
                   "; give the strategy the constraint \"device.compute_capability == ",
                   target->compute_capability, "\""));
}

class OpenClModule : public Module {
 public:
  OpenClModule(const Context& context, const v1::Plan& plan)
      : context_(context),
        target_(TargetOf(context, plan)),
        source_(target_ == nullptr ? plan.source() : MarkedSource(plan.source(), *target_)),
        types_(context, source_, plan.build_options()) {
    const auto load = [&](const std::string& code) {
      return Compiling("", [&] { return LoadBinary(context, code, plan.build_options()); });
    };
    if (target_ != nullptr && plan.binary().architecture() == target_->name) {
      declaring_ = running_ = load(plan.binary().code());
      return;
    }
    declaring_ = Compiling(source_, [&] { return types_.Build(plan); });
    running_ = target_ == nullptr ? declaring_ : load(FinishedCode());
  }

  // Only for a module that has a target, and was built from its source.
  std::string FinishedCode() const {
    return Classifying([&] { return opencl::FinishedCode(context_, declaring_, *target_); });
  }

  int64_t Check(const BoundPlan& plan) override try {
    const std::vector<std::string> names =
        absl::StrSplit(declaring_.getInfo<CL_PROGRAM_KERNEL_NAMES>(), ';', absl::SkipEmpty());
    const int64_t most_local_bytes =
        target_ == nullptr ? context_.info.local_memory_bytes() : target_->local_memory_bytes;
    int64_t local_bytes = 0;
    for (const auto* launches : {&plan.prepare, &plan.launches}) {
      for (const BoundLaunch& launch : *launches) {
        if (std::ranges::find(names, launch.kernel) == names.end()) {
          throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                               absl::StrCat("the source has no kernel \"", launch.kernel, "\"",
                                            Suggestion(launch.kernel, names)));
        }
        const cl::Kernel kernel(declaring_, launch.kernel.c_str());
        local_bytes = std::max(
            local_bytes, CheckArguments(context_, plan, launch, kernel, types_, most_local_bytes));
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
      if (!PointsToThreeLanes(plan, launch, {declaring_, launch.kernel.c_str()}, buffer))
        return false;
    }
    return is_taken;
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::string BuildLog() const override try {
    std::string log = declaring_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context_.device);
    if (target_ == nullptr) return log;
    // The marked source's lines are not the plan's.
    return RestoreLineNumbers(log, source_) +
           running_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(context_.device);
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  std::unique_ptr<Kernel> Load(const BoundLaunch& launch) const override {
    return std::make_unique<OpenClKernel>(running_, launch);
  }

 private:
  const Context& context_;
  const CodeTarget* const target_;  // May be null.
  const std::string source_;        // As the compiler gets it.
  NamedTypes types_;
  // One program, unless a target is built from source: a binary may not report its signatures.
  cl::Program declaring_;
  cl::Program running_;
};

class OpenClCompiler : public Compiler {
 public:
  explicit OpenClCompiler(const Context& context) : context_(context) {}

  std::shared_ptr<Module> Compile(const v1::Plan& plan) const override {
    return std::make_shared<OpenClModule>(context_, plan);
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

v1::Binary CompileBinary(const Context& context, const v1::Plan& plan) {
  if (plan.target().empty()) {
    throw DeviceError(DeviceError::Kind::kUnavailable, "only a plan with a target has a binary");
  }
  v1::Plan from_source = plan;
  from_source.clear_binary();
  v1::Binary binary;
  binary.set_architecture(plan.target());
  binary.set_code(OpenClModule(context, from_source).FinishedCode());
  return binary;
}

}  // namespace hone::runtime::opencl
