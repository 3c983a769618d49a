#ifndef HONE_CORE_RANGE_SELECTOR_TRAINING_H_
#define HONE_CORE_RANGE_SELECTOR_TRAINING_H_

#include <set>
#include <vector>

#include "core/range/range_search.h"
#include "core/range/selector.h"

namespace hone {

// Learns to rank the columns `portfolio` from the search's table. Requires a measured row.
//
// A member's loss is modelled as a smooth function of the sizes' logarithms and alignments, by a
// Gaussian process, plus the waste of up to two tilings, which are found from the timings of its
// strategy's members. `compute_units` is 0 if the device is unknown.
Selector TrainSelector(RangeSearch& search, const std::vector<int>& portfolio, int compute_units);

// The extents that a member's tiles may have: 1, its whole numbers, and the smaller products of two
// of those.
std::set<int> LikelyTiles(const Member& member);

}  // namespace hone

#endif  // HONE_CORE_RANGE_SELECTOR_TRAINING_H_
