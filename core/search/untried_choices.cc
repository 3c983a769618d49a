#include "core/search/untried_choices.h"

#include <cstdint>
#include <optional>

namespace hone {
namespace {

// A larger space is sampled: no search exhausts it, and its size may not even fit an index.
constexpr double kMaxShuffledSize = 1e12;
// A sampled space counts as exhausted after this many repeats in a row.
constexpr int kMaxRepeats = 1000;

}  // namespace

std::optional<SpaceChoice> UntriedChoices::NextInOrder() {
  while (static_cast<double>(position_) < space_.size()) {
    SpaceChoice choice = space_.At(position_++);
    if (Take(choice)) return choice;
  }
  return std::nullopt;
}

std::optional<SpaceChoice> UntriedChoices::NextAtRandom(Rng& rng) {
  if (space_.empty()) return std::nullopt;
  if (space_.listed() && space_.size() <= kMaxShuffledSize) return NextShuffled(rng);
  return NextSampled(rng);
}

std::optional<SpaceChoice> UntriedChoices::NextShuffled(Rng& rng) {
  const auto size = static_cast<uint64_t>(space_.size());
  while (position_ < size) {
    const uint64_t drawn = position_ + rng() % (size - position_);
    SpaceChoice choice = space_.At(IndexAt(drawn));
    moved_.insert_or_assign(drawn, IndexAt(position_));
    moved_.erase(position_++);
    if (Take(choice)) return choice;
  }
  return std::nullopt;
}

std::optional<SpaceChoice> UntriedChoices::NextSampled(Rng& rng) {
  for (int i = 0; i < kMaxRepeats; ++i) {
    SpaceChoice choice = space_.Sample(rng);
    if (Take(choice)) return choice;
  }
  return std::nullopt;
}

uint64_t UntriedChoices::IndexAt(uint64_t position) const {
  const auto found = moved_.find(position);
  return found == moved_.end() ? position : found->second;
}

}  // namespace hone
