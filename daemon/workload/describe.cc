#include "daemon/workload/describe.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/status/status.h"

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

}  // namespace

v1::Workload Describe(const Workload& workload) {
  v1::Workload message;
  message.set_id(workload.id);
  message.set_name(workload.name);
  message.set_description(workload.description);
  message.set_built_in(workload.built_in);
  message.mutable_default_sizes()->insert(workload.default_sizes.begin(),
                                          workload.default_sizes.end());
  for (const Strategy& strategy : workload.strategies) message.add_strategies(strategy.name);
  return message;
}

v1::Study Describe(const Study& study) {
  v1::Study message;
  message.set_id(study.key());
  *message.mutable_workload() = Describe(study.workload());
  message.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  *message.mutable_device() = study.device();
  message.set_cache_mode(study.cache_mode());
  message.set_reference(study.reference_kind());
  message.set_candidate_count(CandidateCount(study));
  return message;
}

absl::StatusOr<v1::CheckWorkloadResponse> CountCandidates(std::shared_ptr<const Workload> workload,
                                                          const Sizes& sizes,
                                                          std::optional<v1::Device> device) {
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> created,
                        Study::Create(std::move(workload), sizes, std::move(device)));
  const Study& study = *created;
  v1::CheckWorkloadResponse response;
  *response.mutable_workload() = Describe(study.workload());
  response.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  response.set_candidate_count(CandidateCount(study));
  for (const Space& space : study.spaces()) {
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

std::string StatusText(v1::TrialStatus status) {
  return std::string(absl::StripPrefix(v1::TrialStatus_Name(status), "TRIAL_STATUS_"));
}

std::string FailureText(const v1::FailureGroup& group) {
  const v1::Trial& example = group.example();
  return absl::StrCat(group.count(), " ", StatusText(group.status()),
                      group.count() > 1 ? ", such as " : ", ",
                      CandidateText(example.strategy(), example.params()), ": ",
                      example.detail().substr(0, example.detail().find('\n')));
}

}  // namespace hone
