#ifndef HONE_CORE_SEARCH_BLIND_SEARCHER_H_
#define HONE_CORE_SEARCH_BLIND_SEARCHER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/search/searcher.h"
#include "core/search/untried_choices.h"
#include "core/space/space.h"

namespace hone {

// Exhaustive and random search, which ignore results. The strategies take turns, so that any budget
// sees them all.
class BlindSearcher final : public Searcher {
 public:
  // With a `seed` the order is random. Without one it is fixed, and every space must be listed.
  BlindSearcher(const std::vector<Space>& spaces, std::optional<uint64_t> seed);

  std::optional<Candidate> Propose() override;
  void Reserve(const Candidate& candidate) override;
  void Observe(const Candidate& candidate, std::optional<double> seconds) override;

 private:
  std::vector<UntriedChoices> untried_;
  std::optional<Rng> rng_;
  size_t turn_ = 0;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_BLIND_SEARCHER_H_
