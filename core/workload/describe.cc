#include "core/workload/describe.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/expr/work_limit.h"
#include "core/workload/data/contents.h"
#include "core/workload/data/fill.h"

namespace hone {
namespace {

uint64_t Capped(double count) {
  return count < 0x1p64 ? static_cast<uint64_t>(count) : std::numeric_limits<uint64_t>::max();
}

uint64_t CandidateCount(const Study& study) {
  double total = 0;
  for (const Space& space : study.spaces()) total += space.size();
  return Capped(total);
}

// Tries each fill on the first and the last element of its buffer or scalar.
absl::Status TryFills(const Study& study) {
  for (const auto* setups : {&study.buffers(), &study.scalars()}) {
    for (const worker::BufferSetup& setup : *setups) {
      HONE_ASSIGN_OR_RETURN(const std::optional<Generator> generator,
                            Generator::Create(setup, study.sizes(), study.device(), /*seed=*/0));
      if (!generator) continue;
      std::vector<std::byte> element(ElementOf(setup.buffer().type()).size_bytes);
      for (const int64_t offset : {int64_t{0}, setup.buffer().size_bytes() - std::ssize(element)}) {
        HONE_RETURN_IF_ERROR(generator->Write(offset, absl::MakeSpan(element), /*threads=*/1));
      }
    }
  }
  return absl::OkStatus();
}

// Tries to plan a sample of the strategy's candidates, or all of them if there are few.
absl::Status TryPlans(const Study& study, int strategy) {
  constexpr int kPlansTried = 64;
  const Space& space = study.spaces()[strategy];
  Rng rng(0);
  for (int k = 0; k < std::min<double>(kPlansTried, space.size()); ++k) {
    const bool few = space.listed() && space.size() <= kPlansTried;
    const Candidate candidate{strategy, few ? space.At(k) : space.Sample(rng)};
    const Params params = study.ParamsOf(candidate);
    HONE_RETURN_IF_ERROR(
        At(CandidateText(space.name(), {params.begin(), params.end()}) + " cannot be launched",
           study.PlanOf(candidate).status()));
  }
  return absl::OkStatus();
}

}  // namespace

v1::Workload Describe(const Workload& workload) {
  v1::Workload message;
  message.set_id(workload.id);
  message.set_name(workload.name);
  message.set_description(workload.description);
  message.set_built_in(workload.built_in);
  message.set_language(workload.language);
  message.mutable_default_sizes()->insert(workload.default_sizes.begin(),
                                          workload.default_sizes.end());
  for (const Strategy& strategy : workload.strategies) message.add_strategies(strategy.name);
  for (const Dataset& dataset : workload.datasets) message.add_datasets(dataset.name);
  return message;
}

v1::Study Describe(const Study& study) {
  v1::Study message;
  message.set_id(study.key());
  *message.mutable_workload() = Describe(study.workload());
  message.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  *message.mutable_device() = study.device();
  message.mutable_device()->clear_extensions();
  message.set_cache_mode(study.cache_mode());
  message.set_objective(study.objective());
  message.set_reference(study.reference_kind());
  message.set_candidate_count(CandidateCount(study));
  if (study.dataset() != nullptr) message.set_dataset(study.dataset()->name);
  return message;
}

v1::StudySelector SelectorOf(const Study& study) {
  v1::StudySelector selector;
  selector.set_workload(study.workload().id);
  selector.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  selector.set_device(absl::StrCat(study.device().index()));
  selector.set_cache_mode(study.cache_mode());
  selector.set_objective(study.objective());
  if (study.dataset() != nullptr) selector.set_dataset(study.dataset()->name);
  return selector;
}

absl::StatusOr<v1::CheckWorkloadResponse> CountCandidates(std::shared_ptr<const Workload> workload,
                                                          const Sizes& sizes,
                                                          std::optional<v1::Device> device) {
  if (!workload->obstacle.empty()) device.reset();
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> created,
                        Study::Create(std::move(workload), sizes, std::move(device)));
  const Study& study = *created;
  const expr::WorkLimit limit;
  HONE_RETURN_IF_ERROR(TryFills(study));
  v1::CheckWorkloadResponse response;
  *response.mutable_workload() = Describe(study.workload());
  response.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  response.set_candidate_count(CandidateCount(study));
  for (const std::string& notice : study.workload().notices) response.add_notices(notice);
  if (!study.workload().obstacle.empty()) response.add_notices(study.workload().obstacle);
  for (const Space& space : study.spaces()) {
    if (const absl::Status planned = TryPlans(study, response.strategies_size()); !planned.ok()) {
      response.add_notices(std::string(planned.message()));
    }
    v1::StrategyCount& count = *response.add_strategies();
    count.set_strategy(space.name());
    count.set_candidate_count(Capped(space.size()));
    count.set_estimated(!space.listed() && !space.empty());
    count.set_why_empty(space.why_empty());
    if (count.estimated()) response.set_estimated(true);
  }
  if (study.constraints_left_out() > 0) {
    response.add_notices(absl::StrCat("constraints that use device.* are left out (",
                                      study.constraints_left_out(), "); --device applies them"));
  }
  return response;
}

std::string CandidateText(const std::string& strategy,
                          const google::protobuf::Map<std::string, std::string>& params) {
  std::string text = strategy;
  for (const auto& [name, value] : Params(params.begin(), params.end())) {
    absl::StrAppend(&text, " ", name, "=", value);
  }
  return text;
}

std::string FirstLine(const std::string& detail) { return detail.substr(0, detail.find('\n')); }

std::string StatusText(v1::TrialStatus status) {
  return std::string(absl::StripPrefix(v1::TrialStatus_Name(status), "TRIAL_STATUS_"));
}

std::string TryCommandText(const std::string& workload, int64_t trial_id) {
  return absl::StrCat("hone try ", ShellWord(workload), " --trial ", trial_id);
}

std::string FailureText(const v1::FailureGroup& group, const std::string& workload) {
  const v1::Trial& example = group.example();
  return absl::StrCat(
      group.count(), " ", StatusText(group.status()), group.count() > 1 ? ", such as " : ", ",
      CandidateText(example.strategy(), example.params()), ": ", FirstLine(example.detail()), " (",
      TryCommandText(workload, example.id()), ")");
}

}  // namespace hone
