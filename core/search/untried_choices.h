#ifndef HONE_CORE_SEARCH_UNTRIED_CHOICES_H_
#define HONE_CORE_SEARCH_UNTRIED_CHOICES_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/space/space.h"

namespace hone {

// Hands out each choice of a space at most once. Its memory grows with the choices taken, not with
// the space. Not thread-safe.
class UntriedChoices {
 public:
  explicit UntriedChoices(Space space) : space_(std::move(space)) {}

  // Each of these takes an untried choice, or returns nothing once none is left. Use only one of
  // the two on an object. NextInOrder() requires a listed space.
  std::optional<SpaceChoice> NextInOrder();
  std::optional<SpaceChoice> NextAtRandom(Rng& rng);

  // Marks `choice` as tried. Returns whether it was untried before.
  bool Take(const SpaceChoice& choice) { return taken_.insert(choice).second; }

 private:
  std::optional<SpaceChoice> NextShuffled(Rng& rng);
  std::optional<SpaceChoice> NextSampled(Rng& rng);
  uint64_t IndexAt(uint64_t position) const;

  Space space_;
  absl::flat_hash_set<SpaceChoice> taken_;
  uint64_t position_ = 0;
  // A Fisher-Yates shuffle of the indices that stores only the entries that have moved.
  absl::flat_hash_map<uint64_t, uint64_t> moved_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_UNTRIED_CHOICES_H_
