#ifndef HONE_CORE_SEARCH_NEIGHBORHOOD_H_
#define HONE_CORE_SEARCH_NEIGHBORHOOD_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/space/space.h"

namespace hone {

// Finds the valid choices near a choice, in a space of any size. Immutable.
class Neighborhood {
 public:
  explicit Neighborhood(Space space);

  // Returns choices that differ from `centre` in one parameter, and some that differ in two, since
  // a constraint may tie two parameters together. They may repeat, or equal `centre`.
  std::vector<SpaceChoice> Around(const SpaceChoice& centre, Rng& rng) const;

 private:
  // Returns the positions worth trying for `parameter` in place of `position`.
  std::vector<uint32_t> Moves(size_t parameter, uint32_t position) const;

  Space space_;
  // For each parameter, the positions of its values that are powers of two.
  std::vector<std::vector<uint32_t>> powers_of_two_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_NEIGHBORHOOD_H_
