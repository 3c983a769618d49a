#include "core/search/blind_searcher.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace hone {

BlindSearcher::BlindSearcher(const std::vector<Space>& spaces, std::optional<uint64_t> seed)
    : untried_(spaces.begin(), spaces.end()) {
  if (seed) rng_.emplace(*seed);
}

std::optional<Candidate> BlindSearcher::Propose() {
  for (size_t asked = 0; asked < untried_.size(); ++asked) {
    const size_t strategy = turn_++ % untried_.size();
    UntriedChoices& untried = untried_[strategy];
    if (std::optional<Choice> choice = rng_ ? untried.NextAtRandom(*rng_) : untried.NextInOrder()) {
      return Candidate{static_cast<int>(strategy), *std::move(choice)};
    }
  }
  return std::nullopt;
}

void BlindSearcher::Reserve(const Candidate& candidate) {
  untried_[candidate.strategy].Take(candidate.choice);
}

void BlindSearcher::Observe(const Candidate& candidate, std::optional<double> /*seconds*/) {
  Reserve(candidate);
}

}  // namespace hone
