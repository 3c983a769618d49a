#include "core/search/blind_searcher.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/space/space.h"

namespace hone {

BlindSearcher::BlindSearcher(const std::vector<Space>& spaces, std::optional<uint64_t> seed)
    : walks_(spaces.begin(), spaces.end()) {
  if (seed) rng_.emplace(*seed);
}

std::optional<Candidate> BlindSearcher::Propose() {
  for (size_t asked = 0; asked < walks_.size(); ++asked) {
    const size_t strategy = turn_++ % walks_.size();
    Walk& walk = walks_[strategy];
    if (std::optional<Choice> choice = rng_ ? walk.NextAtRandom(*rng_) : walk.NextInOrder()) {
      return Candidate{static_cast<int>(strategy), *std::move(choice)};
    }
  }
  return std::nullopt;
}

void BlindSearcher::Reserve(const Candidate& candidate) {
  walks_[candidate.strategy].Take(candidate.choice);
}

void BlindSearcher::Observe(const Candidate& candidate, std::optional<double> /*seconds*/) {
  Reserve(candidate);
}

}  // namespace hone
