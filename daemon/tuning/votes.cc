#include "daemon/tuning/votes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/workload/describe.h"

namespace hone {
namespace {

constexpr size_t kMostGroupsShown = 5;
constexpr size_t kMostValuesShown = 8;

using VoteGroup = std::vector<const StoredTrial*>;
using ValuesByName = std::map<std::string, std::set<std::string>>;

// Groups the trials whose output differs by their agreement with each other, the largest group
// first.
std::vector<VoteGroup> GroupDiffering(const std::vector<const StoredTrial*>& trials) {
  std::vector<VoteGroup> groups;
  for (const StoredTrial* stored : trials) {
    if (stored->passed() || !stored->vote || stored->vote->abstains()) continue;
    const auto group = std::ranges::find_if(groups, [&](const VoteGroup& each) {
      return Agree(*stored->vote, stored->fingerprint, each[0]->vote.value_or(v1::Vote()),
                   each[0]->fingerprint);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(stored);
  }
  std::ranges::stable_sort(groups, std::greater(), &VoteGroup::size);
  return groups;
}

ValuesByName ValuesIn(const VoteGroup& group) {
  ValuesByName values;
  for (const StoredTrial* stored : group) {
    values["the strategy"].insert(stored->trial.strategy());
    for (const auto& [name, text] : stored->params()) values[name].insert(text);
  }
  return values;
}

// Names the parameters in which `group` shares no value with `other`: ", where TILE is 16 or 32".
std::string DistinguishingParams(const VoteGroup& group, const VoteGroup& other) {
  const ValuesByName others = ValuesIn(other);
  std::vector<std::string> parts;
  for (const auto& [name, values] : ValuesIn(group)) {
    const auto theirs = others.find(name);
    if (theirs == others.end() ||
        std::ranges::find_first_of(values, theirs->second) != values.end()) {
      continue;
    }
    std::vector<std::string> shown(values.begin(), values.end());
    if (shown.size() > kMostValuesShown) {
      shown.resize(kMostValuesShown);
      shown.back() = "others";
    }
    parts.push_back(absl::StrCat(name, " is ", absl::StrJoin(shown, " or ")));
  }
  return parts.empty() ? "" : ", where " + absl::StrJoin(parts, " and ");
}

// The trial's candidate, as `hone tune --reference` takes it.
std::string ReferenceText(const StoredTrial& stored) {
  std::string text = stored.trial.strategy();
  for (const auto& [name, value] : stored.params()) absl::StrAppend(&text, ",", name, "=", value);
  return text;
}

std::string GroupText(const VoteGroup& group, const VoteGroup& other, const std::string& output) {
  return absl::StrCat("\n  ", group.size(), group.size() == 1 ? " candidate" : " candidates",
                      DistinguishingParams(group, other), ": ", output,
                      "\n    if that is right: --reference ", ReferenceText(*group[0]));
}

}  // namespace

bool SameOutput(const std::vector<double>& a, const std::vector<double>& b) {
  constexpr double kTolerance = 1e-3;
  // The scale is the median magnitude, since a few huge values must not make all the others look
  // alike.
  std::vector<double> sizes = {0};
  for (const double value : a) {
    if (std::isfinite(value)) sizes.push_back(std::abs(value));
  }
  std::ranges::sort(sizes);
  const double scale = sizes[sizes.size() / 2];
  // A stored fingerprint does not tell infinity from NaN.
  return std::ranges::equal(a, b, [&](double x, double y) {
    if (!std::isfinite(x) || !std::isfinite(y)) return std::isfinite(x) == std::isfinite(y);
    return std::abs(x - y) <= kTolerance * (std::abs(x) + scale);
  });
}

bool Agree(const v1::Vote& a, const std::vector<double>& a_fingerprint, const v1::Vote& b,
           const std::vector<double>& b_fingerprint) {
  return a.seed() == b.seed() && a.buffer() == b.buffer() && a.index() == b.index() &&
         SameOutput(a_fingerprint, b_fingerprint);
}

absl::Status CountVotes(const Workload& workload, const std::vector<const StoredTrial*>& trials) {
  std::vector<VoteGroup> differing = GroupDiffering(trials);
  VoteGroup agreeing = trials;
  std::erase_if(agreeing, [](const StoredTrial* stored) { return !stored->passed(); });
  if (differing.empty() || (differing[0].size() == 1 && agreeing.size() > 1))
    return absl::OkStatus();

  std::string message = absl::StrCat(
      workload.name,
      " has no reference and its candidates disagree, so there is no winner. Add a "
      "[reference] or expected data, or name a right candidate with `hone tune --reference`:");
  if (!agreeing.empty()) {
    message += GroupText(agreeing, differing[0], "the output that the others were compared with");
  }
  for (size_t k = 0; k < std::min(differing.size(), kMostGroupsShown); ++k) {
    message += GroupText(differing[k], agreeing, FirstLine(differing[k][0]->trial.detail()));
  }
  if (differing.size() > kMostGroupsShown) {
    absl::StrAppend(&message, "\n  and ", differing.size() - kMostGroupsShown, " other outputs");
  }
  return absl::FailedPreconditionError(message);
}

absl::Status CountCurrentVotes(const Study& study, const std::vector<StoredTrial>& trials) {
  std::vector<const StoredTrial*> voters;
  for (const StoredTrial& stored : trials) {
    if (study.Find(stored.strategy_key, stored.params())) voters.push_back(&stored);
  }
  return CountVotes(study.workload(), voters);
}

}  // namespace hone
