#include "daemon/scheduler/waiting_clients.h"

#include <algorithm>

#include "core/base/status.h"
#include "daemon/tuning/check.h"

namespace hone {

std::vector<WeightedSizes> WaitingClients::Sizes() {
  const MutexLock lock(state_.mutex);
  std::ranges::stable_sort(work_.waiting, std::greater(), [](const auto& study) {
    return std::pair(study.is_in_search, study.stake);
  });
  std::vector<WeightedSizes> rows;
  for (BackgroundWork::WaitingStudy& study : work_.waiting) {
    if (rows.size() == kMostSelectorPoints) break;
    study.is_in_search = true;
    const auto& sizes = study.needs.selector.sizes();
    rows.push_back({ValuesOf({sizes.begin(), sizes.end()}), absl::ToDoubleSeconds(study.stake)});
  }
  return rows;
}

RangeClients::Check WaitingClients::TakeCheck(bool is_training) {
  const MutexLock lock(state_.mutex);
  const bool are_served = work_.has_served_range;
  const auto urgency = [&](const BackgroundWork::WaitingStudy& study) {
    // Training soon comes to the search's own sizes. All can wait until there is a member.
    const StudyNeeds& needs = study.needs;
    const bool is_urgent = needs.blocks_clients || needs.is_trusted;
    const bool awaits_training =
        study.is_in_search && !are_served && (is_training || !needs.runs_untuned);
    const bool is_due = is_urgent || (needs.is_selected && !awaits_training);
    return std::tuple(needs.check && is_due, is_urgent, study.stake);
  };
  const auto most = std::ranges::max_element(work_.waiting, {}, urgency);
  if (most == work_.waiting.end() || !std::get<0>(urgency(*most))) return {};
  most->needs.check = false;
  Check check = [this, needs = most->needs](JobDevice& device) { return RunCheck(needs, device); };
  if (!most->is_in_search && most->needs.is_selected) work_.waiting.erase(most);
  return check;
}

void WaitingClients::NoteServed() {
  const MutexLock lock(state_.mutex);
  work_.has_served_range = true;
}

absl::Status WaitingClients::RunCheck(const StudyNeeds& needs, JobDevice& device) {
  absl::Status status = [&]() -> absl::Status {
    HONE_ASSIGN_OR_RETURN(const auto study, state_.setup.find_study(needs.selector));
    HONE_ASSIGN_OR_RETURN(const JobOptions options, ToJobOptions({}));
    return CheckAnswer(*study, options, *device.AtSizes(*study), state_.setup.results, job_);
  }();
  if (status.ok() || absl::IsCancelled(status) || absl::IsAborted(status)) return status;
  const MutexLock lock(state_.mutex);
  state_.HoldOff(needs.study_key, kHoldAfterFailure);
  return absl::OkStatus();
}

}  // namespace hone
