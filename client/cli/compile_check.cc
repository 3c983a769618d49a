#include "client/cli/compile_check.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "core/base/text.h"
#include "core/workload/describe.h"
#include "core/workload/study.h"
#include "runtime/cuda/backend.h"

namespace hone::cli {
namespace {

constexpr size_t kMostCompiledOfAStrategy = 16;
constexpr int kDrawsForSample = 1000;

struct SampledPlan {
  std::string name;
  absl::StatusOr<v1::Plan> plan;
  absl::Status fault;
  std::string excess;  // How it is past the GPU's limits, if it is.
};

// The first candidate, and then those that each bring the most values that no earlier one has.
std::vector<SpaceChoice> SpreadOver(const Space& space) {
  if (space.empty()) return {};
  Rng rng(0);
  std::vector<SpaceChoice> drawn;
  for (int k = 0; k < kDrawsForSample; ++k) drawn.push_back(space.Sample(rng));
  std::set<std::pair<size_t, uint32_t>> seen;
  const auto novelty = [&](const SpaceChoice& choice) {
    int count = 0;
    for (size_t k = 0; k < choice.size(); ++k) count += seen.contains({k, choice[k]}) ? 0 : 1;
    return count;
  };
  std::vector<SpaceChoice> sample;
  SpaceChoice next = space.First();
  do {
    for (size_t k = 0; k < next.size(); ++k) seen.emplace(k, next[k]);
    sample.push_back(next);
    next = std::ranges::max(drawn, {}, novelty);
  } while (novelty(next) > 0 && sample.size() < kMostCompiledOfAStrategy);
  return sample;
}

std::vector<SampledPlan> SamplePlans(const Study& study) {
  std::vector<SampledPlan> plans;
  if (study.reference_kind() == v1::REFERENCE_KIND_KERNEL)
    plans.push_back({"the reference", *study.reference()});
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    const Space& space = study.spaces()[strategy];
    for (SpaceChoice& choice : SpreadOver(space)) {
      const Candidate candidate{strategy, std::move(choice)};
      const Params params = study.ParamsOf(candidate);
      plans.push_back(
          {CandidateText(space.name(), {params.begin(), params.end()}), study.PlanOf(candidate)});
    }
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
