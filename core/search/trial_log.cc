#include "core/search/trial_log.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/search/scores.h"

namespace hone {

size_t TrialLog::Start(const SpaceChoice& choice, bool proposed) {
  const auto [entry, added] = numbers_.emplace(choice, trials_.size());
  if (added) trials_.push_back({.choice = choice, .proposed = proposed});
  return entry->second;
}

const TrialLog::LoggedTrial& TrialLog::Finish(const SpaceChoice& choice, double speed) {
  LoggedTrial& trial = trials_[Start(choice, /*proposed=*/false)];
  trial.speed = speed;
  ++results_;
  if (speed > best_speed_) {
    best_speed_ = speed;
    best_choice_ = choice;
  }
  return trial;
}

std::vector<size_t> TrialLog::Select(size_t finished, size_t latest) const {
  std::vector<size_t> numbers;
  std::vector<double> speeds;
  for (size_t number = 0; number < size(); ++number) {
    if (const std::optional<double>& speed = trials_[number].speed) {
      numbers.push_back(number);
      speeds.push_back(*speed);
    }
  }
  std::vector<size_t> selected = Representatives(speeds, finished);
  for (size_t& position : selected) position = numbers[position];
  const size_t limit = selected.size() + latest;
  for (size_t number = size(); number-- > 0 && selected.size() < limit;) {
    if (std::ranges::count(selected, number) == 0) selected.push_back(number);
  }
  return selected;
}

}  // namespace hone
