#include "core/workload/planning/resizer.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"
#include "core/workload/planning/planner.h"

namespace hone {

Resizer::Resizer(const Study& study, const Candidate& candidate, const v1::Plan& plan)
    : study_(study), strategy_(study.StrategyOf(candidate)) {
  // This skips any band count.
  const absl::Span<const Parameter> parameters = study.spaces()[candidate.strategy].parameters();
  values_ = WithChosenValues({}, parameters.first(strategy_.parameters.size()), candidate.choice);
  tiles_ = FindTiles(study.workload(), strategy_, values_, plan);
}

expr::List Resizer::SlotsAt(const Sizes& sizes, const v1::Device& device) const {
  expr::List slots = FixedValues(sizes, device);
  slots.insert(slots.end(), values_.begin(), values_.end());
  return slots;
}

bool Resizer::IsValidAt(const Sizes& sizes, const v1::Device& device) const {
  const expr::List fixed = FixedValues(sizes, device);
  for (size_t k = 0; k < values_.size(); ++k) {
    const auto* formula = std::get_if<Formula>(&strategy_.parameters[k].values);
    if (formula == nullptr) continue;
    const absl::StatusOr<expr::Value> list = formula->Evaluate(fixed);
    if (!list.ok() || !list->is_list() ||
        std::ranges::count(list->as_list(), values_[k].Text(), &expr::Value::Text) == 0) {
      return false;
    }
  }
  const expr::List slots = SlotsAt(sizes, device);
  return std::ranges::all_of(strategy_.constraints, [&](const Formula& constraint) {
    const absl::StatusOr<expr::Value> holds = constraint.Evaluate(slots);
    return holds.ok() && holds->Truth();
  });
}

absl::StatusOr<SizedPlan> Resizer::PlanAt(const Sizes& sizes, const v1::Device& device) const {
  const Workload& workload = study_.workload();
  const expr::List fixed = FixedValues(sizes, device);
  const absl::Status fit = MatchData(workload, study_.dataset(), fixed);
  if (NeedsData(workload)) HONE_RETURN_IF_ERROR(fit);
  SizedPlan sized{.sizes = sizes,
                  .device = device,
                  .uses_files = NeedsData(workload) || (fit.ok() && sizes == study_.sizes())};
  HONE_ASSIGN_OR_RETURN(sized.plan, PlanStrategy(strategy_, SlotsAt(sizes, device)));
  HONE_RETURN_IF_ERROR(CompletePlan(workload, fixed, sized.plan));
  for (size_t k = 0; k < workload.buffers.size(); ++k) {
    const bool is_uploaded = sized.uses_files && study_.FileOf(k) != nullptr;
    HONE_ASSIGN_OR_RETURN(sized.buffers.emplace_back(),
                          PlanSetup(workload.buffers[k], fixed, is_uploaded));
  }
  return sized;
}

double Resizer::WorkItemsAt(const Sizes& sizes, const v1::Device& device) const {
  const absl::StatusOr<v1::Plan> plan = PlanStrategy(strategy_, SlotsAt(sizes, device));
  return plan.ok() ? WorkItems(*plan) : 0;
}

double WorkItems(const v1::Plan& plan) {
  double items = 0;
  for (const v1::Launch& launch : plan.launches()) {
    items += std::accumulate(launch.global_size().begin(), launch.global_size().end(), 1.0,
                             std::multiplies<>());
  }
  return items;
}

}  // namespace hone
