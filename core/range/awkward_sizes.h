#ifndef HONE_CORE_RANGE_AWKWARD_SIZES_H_
#define HONE_CORE_RANGE_AWKWARD_SIZES_H_

#include <functional>
#include <set>
#include <vector>

#include "core/range/spans.h"

namespace hone {

// A member is checked in range once it has passed at this many sizes, or at all if there are fewer.
inline constexpr size_t kLeastSizesForTrust = 64;

struct AwkwardSizes {
  std::set<SizeValues> sizes;
  bool is_complete = false;  // Whether the spans hold no others that are allowed.
};

// Chooses the sizes within `spans` at which a kernel is most likely to be wrong, among those that
// `allows` accepts: the ends, the largest corner, ones, primes, each side of each of `tiles`, and
// each alignment. `known` are sizes that are in use, of which it takes the extremes.
//
// Apart from those extremes the sizes are small, so that they are quick to check. Calls with
// different `tiles` and `allows` give the same sizes where they can. Pure.
AwkwardSizes ChooseAwkwardSizes(const Spans& spans, const std::set<int>& tiles,
                                const std::vector<SizeValues>& known,
                                const std::function<bool(const SizeValues&)>& allows);

}  // namespace hone

#endif  // HONE_CORE_RANGE_AWKWARD_SIZES_H_
