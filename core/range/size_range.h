#ifndef HONE_CORE_RANGE_SIZE_RANGE_H_
#define HONE_CORE_RANGE_SIZE_RANGE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "core/range/spans.h"
#include "core/space/space.h"
#include "core/workload/workload.h"

namespace hone {

inline constexpr int kMostListedSizes = 10'000;

struct WeightedSizes {
  SizeValues values;
  double weight = 1;
};

// A requested range, as a search takes it.
struct SizeRange {
  Spans spans;  // They hold all of the range's sizes.
  // The sizes to time: all if they are few, and otherwise a sample with the largest among them. The
  // first are the most typical, and the weights have a mean of about 1.
  std::vector<WeightedSizes> rows;
  bool is_listed = false;
};

// Checks `range` against the workload. `fixed` replaces the defaults of the sizes that the range
// does not name. Fails with INVALID_ARGUMENT. The same arguments give the same result.
absl::StatusOr<SizeRange> ResolveRange(const Workload& workload, const Sizes& fixed,
                                       const v1::Range& range);

// Draws one of a span's values, the small ones more often and with every alignment. `reach`, up to
// 1, limits the draw to that part of the span's logarithmic scale.
int64_t DrawFromSpan(const v1::Span& span, Rng& rng, double reach = 1);

// The product of the sizes, by which sets of them are ordered as small or large.
double VolumeOf(const SizeValues& values);

}  // namespace hone

#endif  // HONE_CORE_RANGE_SIZE_RANGE_H_
