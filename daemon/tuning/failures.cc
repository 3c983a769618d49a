#include "daemon/tuning/failures.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/tuning/votes.h"

namespace hone {

std::vector<v1::FailureGroup> GroupFailures(const std::vector<const StoredTrial*>& trials) {
  std::vector<v1::FailureGroup> groups;
  for (const StoredTrial* stored : trials) {
    if (stored->passed()) continue;
    auto group = std::ranges::find(groups, stored->trial.status(), &v1::FailureGroup::status);
    if (group == groups.end()) {
      group = groups.emplace(groups.end());
      group->set_status(stored->trial.status());
      *group->mutable_example() = stored->trial;
      group->mutable_example()->clear_samples();
    }
    group->set_count(group->count() + 1);
  }
  std::ranges::stable_sort(groups, std::greater(), &v1::FailureGroup::count);
  return groups;
}

absl::Status ReferenceError(const Study& study, v1::TrialStatus status, const std::string& detail) {
  return FailedPrecondition(study.reference_candidate() ? "the candidate that serves as " : "",
                            "the reference failed (", StatusText(status), "): ", detail);
}

absl::Status MachineError(const std::string& cause) {
  return FailedPrecondition("the machine keeps candidates from running: ", cause,
                            "; nothing is held against them, so try again once that has passed");
}

absl::Status NoWinnerError(const Study& study, const std::vector<const StoredTrial*>& trials,
                           const std::string& workload_word) {
  std::string message = absl::StrCat("no candidate of ", study.workload().name, " passed, of ",
                                     trials.size(), " tried");
  for (const v1::FailureGroup& group : GroupFailures(trials)) {
    absl::StrAppend(&message, "\n  ", FailureText(group, workload_word));
  }
  if (const auto passed = std::ranges::count_if(trials, &StoredTrial::passed); passed > 0) {
    absl::StrAppend(&message, "\n  ", passed,
                    " gave the right result, but the device's clock gave no usable time");
  }
  std::vector<const StoredTrial*> wrong = trials;
  std::erase_if(wrong, [](const StoredTrial* stored) { return stored->fingerprint.empty(); });
  const auto like_first = [&](const StoredTrial* stored) {
    return SameOutput(wrong[0]->fingerprint, stored->fingerprint);
  };
  if (!study.needs_votes() && wrong.size() > 1 && std::ranges::all_of(wrong, like_first)) {
    absl::StrAppend(&message, "\nThe ", wrong.size(),
                    " candidates that ran agree with each other but not with the reference: "
                    "check the reference and the tolerance");
  }
  return FailedPrecondition(message);
}

}  // namespace hone
