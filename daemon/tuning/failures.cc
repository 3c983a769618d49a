#include "daemon/tuning/failures.h"

#include <algorithm>
#include <cmath>

#include "daemon/status/status.h"
#include "daemon/workload/describe.h"

namespace hone {
namespace {

bool SameOutput(const std::vector<double>& a, const std::vector<double>& b) {
  constexpr double kTolerance = 1e-3;
  double scale = 0;
  for (const double value : a) scale += std::abs(value) / static_cast<double>(a.size());
  return std::isfinite(scale) && std::ranges::equal(a, b, [&](double x, double y) {
           return std::abs(x - y) <= kTolerance * (std::abs(x) + scale);
         });
}

}  // namespace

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

absl::Status NoWinnerError(const Study& study, const std::vector<const StoredTrial*>& trials) {
  std::string message = absl::StrCat("no candidate of ", study.workload().name, " passed, of ",
                                     trials.size(), " tried");
  for (const v1::FailureGroup& group : GroupFailures(trials)) {
    absl::StrAppend(&message, "\n  ", FailureText(group));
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
  if (wrong.size() > 1 && std::ranges::all_of(wrong, like_first)) {
    absl::StrAppend(&message, "\nThe ", wrong.size(),
                    " candidates that ran agree with each other but not with the reference: "
                    "check the reference and the tolerance");
  }
  return absl::FailedPreconditionError(message);
}

}  // namespace hone
