#include "daemon/authoring/shrinking.h"

#include <set>

#include "core/base/status.h"

namespace hone {
namespace {

constexpr int64_t kLowValuesTried = 128;

// In ascending order.
std::set<int64_t> ValuesBelow(const v1::Span& span, int64_t value) {
  std::set<int64_t> values;
  const int64_t count = (value - span.low()) / span.step();
  for (int64_t k = 0; k < std::min(count, kLowValuesTried); ++k)
    values.insert(span.low() + k * span.step());
  // A power of two as the distance keeps the remainders that a tile may depend on.
  for (int64_t steps = 1; steps <= count; steps *= 2) values.insert(value - steps * span.step());
  return values;
}

}  // namespace

absl::StatusOr<SizeValues> ShrinkSizes(
    const Spans& spans, SizeValues failing, int most_probes,
    const std::function<absl::StatusOr<bool>(const SizeValues&)>& fails) {
  std::set<SizeValues> tried;
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    for (int k = 0; k < spans.size(); ++k) {
      SizeValues smaller = failing;
      for (const int64_t value : ValuesBelow(spans[k], failing[k])) {
        smaller[k] = value;
        if (std::ssize(tried) >= most_probes) return failing;
        if (!tried.insert(smaller).second) continue;
        HONE_ASSIGN_OR_RETURN(const bool has_failed, fails(smaller));
        if (!has_failed) continue;
        failing = smaller;
        has_shrunk = true;
        break;
      }
    }
  }
  return failing;
}

}  // namespace hone
