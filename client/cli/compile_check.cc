#include "client/cli/compile_check.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/base/text.h"
#include "core/range/spread.h"
#include "core/workload/describe.h"
#include "core/workload/study.h"
#include "runtime/cuda/backend.h"

namespace hone::cli {
namespace {

constexpr int kMostCompiledOfAStrategy = 16;

struct SampledPlan {
  std::string name;
  absl::StatusOr<v1::Plan> plan;
  absl::Status fault;
  std::string excess;  // How it is past the GPU's limits, if it is.
};

std::vector<SampledPlan> SamplePlans(const Study& study) {
  std::vector<SampledPlan> plans;
  if (study.reference_kind() == v1::REFERENCE_KIND_KERNEL)
    plans.push_back({"the reference", *study.reference()});
  for (const Candidate& candidate : Spread(0, kMostCompiledOfAStrategy).Cover(study)) {
    const Params params = study.ParamsOf(candidate);
    plans.push_back(
        {CandidateText(study.StrategyOf(candidate).name, {params.begin(), params.end()}),
         study.PlanOf(candidate)});
  }
  return plans;
}

void CompileOne(const runtime::cuda::Target& target, SampledPlan& sampled) try {
  sampled.fault = At(sampled.name, sampled.plan.status());
  if (sampled.plan.ok()) sampled.excess = target.Check(*sampled.plan);
} catch (const runtime::CandidateFault& fault) {
  sampled.fault = Invalid(sampled.name, ": ", ValidUtf8(fault.what()));
} catch (const runtime::DeviceError& error) {
  sampled.fault = FailedPrecondition(error.what());
}

}  // namespace

absl::StatusOr<v1::CheckWorkloadResponse> CheckByCompiling(
    const std::shared_ptr<const Workload>& workload, const Sizes& sizes,
    const std::string& architecture) {
  HONE_ASSIGN_OR_RETURN(const auto target, runtime::cuda::Target::Create(architecture));
  if (!Runs(target.device(), workload->language)) {
    return Invalid("--compile is for CUDA, and ", workload->name, " is written in ",
                   LanguageOf(workload->language).title, "; `hone test` builds it on a device");
  }
  HONE_ASSIGN_OR_RETURN(const auto study, Study::Create(workload, sizes, target.device()));
  HONE_ASSIGN_OR_RETURN(v1::CheckWorkloadResponse response,
                        CountCandidates(workload, sizes, target.device()));
  std::vector<SampledPlan> plans = SamplePlans(*study);
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, plans.size()));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t k = next++; k < plans.size(); k = next++) CompileOne(target, plans[k]);
    });
  }
  threads.clear();
  for (const SampledPlan& sampled : plans) {
    HONE_RETURN_IF_ERROR(sampled.fault);
    if (!sampled.excess.empty())
      response.add_notices(absl::StrCat(sampled.name, " is skipped: ", sampled.excess));
  }
  response.add_notices(absl::StrCat(std::ranges::count(plans, "", &SampledPlan::excess),
                                    " plans compile for ", architecture,
                                    ", and suit their launches"));
  return response;
}

}  // namespace hone::cli
