#include "core/range/spread.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/range/bound_member.h"

namespace hone {
namespace {

constexpr int kMostScannedChoices = 50'000;
constexpr int kNeighboursTried = 200;

// For each parameter, whether each of its values is still wanted.
using WantedValues = std::vector<std::vector<bool>>;

int CountWanted(const WantedValues& wanted, const SpaceChoice& choice) {
  int count = 0;
  for (size_t k = 0; k < choice.size(); ++k) count += wanted[k][choice[k]] ? 1 : 0;
  return count;
}

}  // namespace

// Gives all of a small space, and otherwise a sample with each value that small changes can reach.
std::vector<SpaceChoice> Spread::DrawChoices(const Space& space) {
  std::vector<SpaceChoice> choices;
  const bool is_small = space.listed() && space.size() <= kMostScannedChoices;
  const auto count = static_cast<int>(is_small ? space.size() : kMostScannedChoices / 10.0);
  for (int k = 0; k < count; ++k) choices.push_back(is_small ? space.At(k) : space.Sample(rng_));
  for (size_t k = 0; k < space.parameters().size() && !is_small; ++k) {
    const size_t value_count =
        std::min<size_t>(space.parameters()[k].values.size(), kMostCandidates);
    for (uint32_t value = 0; value < value_count; ++value) {
      for (int base = 0; base < kNeighboursTried; ++base) {
        SpaceChoice changed = choices[base];
        changed[k] = value;
        if (!space.Contains(changed)) continue;
        choices.push_back(std::move(changed));
        break;
      }
    }
  }
  std::ranges::shuffle(choices, rng_);
  return choices;
}

void Spread::CoverStrategy(const Study& study, int strategy, std::vector<Candidate>& added) {
  const Space& space = study.spaces()[strategy];
  const std::vector<Parameter>& parameters = space.parameters();
  const Params own = MemberOf(study, {strategy, space.First()}).params;
  const auto value_of = [&](size_t k, size_t position) {
    return Value{strategy, parameters[k].name, parameters[k].values[position].Text()};
  };
  WantedValues wanted;
  for (size_t k = 0; k < parameters.size(); ++k) {
    wanted.emplace_back(parameters[k].values.size());
    // A value that follows from the sizes comes with them.
    for (size_t position = 0; position < wanted[k].size() && own.contains(parameters[k].name);
         ++position) {
      wanted[k][position] = !covered_.contains(value_of(k, position));
      if (wanted[k][position] && position < 2 * kMostCandidates)
        missing_[value_of(k, position)] = space.name();
    }
  }
  auto count = std::ranges::count(members_, strategy, &Member::strategy);
  const auto add = [&](const SpaceChoice& choice) {
    const Member member = MemberOf(study, {strategy, choice});
    if (std::ranges::count(members_, member) > 0) return;
    members_.push_back(member);
    added.push_back({strategy, choice});
    ++count;
    for (size_t k = 0; k < choice.size(); ++k) {
      wanted[k][choice[k]] = false;
      missing_.erase(*covered_.insert(value_of(k, choice[k])).first);
    }
  };
  if (count == 0) add(space.First());
  std::vector<SpaceChoice> choices = DrawChoices(space);
  while (!choices.empty() && count < most_candidates_) {
    const auto best = std::ranges::max_element(
        choices, {}, [&](const auto& it) { return CountWanted(wanted, it); });
    if (CountWanted(wanted, *best) == 0 && count >= kLeastCandidates) break;
    add(*best);
    std::swap(*best, choices.back());
    choices.pop_back();
  }
}

bool Spread::HasNews(const Study& study) const {
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    const Space& space = study.spaces()[strategy];
    const auto count = std::ranges::count(members_, strategy, &Member::strategy);
    if (space.empty() || count >= most_candidates_) continue;
    if (count == 0) return true;
    const Params own = MemberOf(study, {strategy, space.First()}).params;
    for (const Parameter& parameter : space.parameters()) {
      const auto is_new = [&](const expr::Value& value) {
        const Value key{strategy, parameter.name, value.Text()};
        return !covered_.contains(key) && !missing_.contains(key);
      };
      if (own.contains(parameter.name) && std::ranges::any_of(parameter.values, is_new))
        return true;
    }
  }
  return false;
}

std::vector<Candidate> Spread::Cover(const Study& study) {
  std::vector<Candidate> added;
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    if (!study.spaces()[strategy].empty()) CoverStrategy(study, strategy, added);
  }
  return added;
}

std::vector<std::string> Spread::MissingValues() const {
  std::vector<std::string> texts;
  texts.reserve(missing_.size());
  for (const auto& [value, strategy] : missing_)
    texts.push_back(absl::StrCat(strategy, " ", std::get<1>(value), "=", std::get<2>(value)));
  return texts;
}

}  // namespace hone
