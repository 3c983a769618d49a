// Patterns in its sizes that a kernel may rely on, although no constraint states them.

#ifndef HONE_CORE_WORKLOAD_PLANNING_SIZE_PATTERNS_H_
#define HONE_CORE_WORKLOAD_PLANNING_SIZE_PATTERNS_H_

#include <cstdint>
#include <set>

#include "core/workload/workload.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The extents that a candidate may cut a size into.
struct Tiles {
  std::set<int64_t> stated;  // Its parameters' values and its work-groups' extents.
  // The stated tiles, their products with small factors, and the numbers in the source and
  // manifest.
  std::set<int64_t> possible;
};

Tiles FindTiles(const Workload& workload, const Strategy& strategy, const expr::List& values,
                const v1::Plan& plan);

// Whether each tile that divides a size in `before` also divides that size in `after`.
bool KeepsDivisors(const std::set<int64_t>& tiles, const Sizes& before, const Sizes& after);

// Whether the sizes in `after` relate to each other as in `before`: in their order, in being equal
// or multiples, in small ratios and differences, and where one is a product of two others or 2 to
// the power of another.
bool KeepsRelations(const Sizes& before, const Sizes& after);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_SIZE_PATTERNS_H_
