#include "client/cpp/plan_chooser.h"

namespace hone::library {

std::shared_ptr<Executable> PlanChooser::Choose(const v1::StudySelector& study,
                                                const v1::GetBestResponse& answer,
                                                bool is_for_operation) {
  const v1::Best& best =
      !is_for_operation && answer.unprepared().checked() ? answer.unprepared() : answer.best();
  const bool trusts_ranges = ranges_ && study.objective() != v1::OBJECTIVE_END_TO_END;
  if (trusts_ranges) ranges_->Follow(study);
  if (answer.has_best() &&
      (best.checked() || allow_unchecked_ || (trusts_ranges && best.checked_in_range()))) {
    try {
      return Executable::Of(best, modules_);
    } catch (const Error&) {
      if (!answer.has_stand_in()) throw;
    }
  }
  // A later member may be trusted where the first is not. The portfolio is read again first, since
  // a failure may have ended that trust.
  if (trusts_ranges && best.provenance() == v1::PROVENANCE_SELECTED &&
      !answer.stand_in().has_trial_id()) {
    ranges_->Refresh();
    if (std::shared_ptr<Executable> trusted = ranges_->Choose(study)) return trusted;
  }
  return answer.has_stand_in() ? Executable::Of(answer.stand_in(), modules_) : nullptr;
}

}  // namespace hone::library
