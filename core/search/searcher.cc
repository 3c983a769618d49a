#include "core/search/searcher.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/search/model_searcher.h"
#include "core/search/untried_choices.h"

namespace hone {
namespace {

// Exhaustive and random search, which ignore results. The strategies take turns, so that any budget
// sees them all.
class BlindSearcher final : public Searcher {
 public:
  // With a `seed` the order is random. Without one it is fixed, and every space must be listed.
  BlindSearcher(const std::vector<Space>& spaces, std::optional<uint64_t> seed)
      : untried_(spaces.begin(), spaces.end()), rng_(seed) {}

  std::optional<Candidate> Propose() override {
    for (size_t asked = 0; asked < untried_.size(); ++asked) {
      const size_t strategy = turn_++ % untried_.size();
      UntriedChoices& untried = untried_[strategy];
      std::optional<SpaceChoice> choice =
          rng_ ? untried.NextAtRandom(*rng_) : untried.NextInOrder();
      if (choice) return Candidate{static_cast<int>(strategy), *std::move(choice)};
    }
    return std::nullopt;
  }

  void Reserve(const Candidate& candidate) override {
    untried_[candidate.strategy].Take(candidate.choice);
  }

  void Observe(const Candidate& candidate, std::optional<double> /*seconds*/) override {
    Reserve(candidate);
  }

 private:
  std::vector<UntriedChoices> untried_;
  std::optional<Rng> rng_;
  size_t turn_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Searcher>> MakeSearcher(std::vector<Space> spaces,
                                                       SearchOptions options) {
  if (options.method == SearchMethod::kModel) {
    return std::make_unique<ModelSearcher>(spaces, options.seed, std::move(options.history));
  }
  if (options.method == SearchMethod::kRandom) {
    return std::make_unique<BlindSearcher>(spaces, options.seed);
  }
  for (const Space& space : spaces) {
    if (!space.empty() && !space.listed()) {
      return Invalid("strategy \"", space.name(),
                     "\" has too many candidates to list for an exhaustive search; use the model "
                     "or random search, or give its parameters fewer values");
    }
  }
  return std::make_unique<BlindSearcher>(spaces, std::nullopt);
}

}  // namespace hone
