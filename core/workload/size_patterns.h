// What a kernel may rely on about its sizes without saying so in a constraint.

#ifndef HONE_CORE_WORKLOAD_SIZE_PATTERNS_H_
#define HONE_CORE_WORKLOAD_SIZE_PATTERNS_H_

#include <cstdint>
#include <set>

#include "core/workload/workload.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The extents that a candidate may cut a size into.
struct Tiles {
  std::set<int64_t> stated;  // Its parameters and its work-groups' extents.
  // Those, the numbers in its source and its manifest, and their products with small ones.
  std::set<int64_t> possible;
};

Tiles FindTiles(const Workload& workload, const Strategy& strategy, const expr::List& values,
                const v1::Plan& plan);

// Whether each of `tiles` that divides a size `before` also does `after`.
bool KeepsDivisors(const std::set<int64_t>& tiles, const Sizes& before, const Sizes& after);

// Whether the sizes relate `after` as they did `before`: in their order, as equals, multiples,
// small ratios and small differences, and as one being the product of two or a power of two by
// another.
bool KeepsRelations(const Sizes& before, const Sizes& after);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SIZE_PATTERNS_H_
