#ifndef HONE_CORE_WORKLOAD_DATA_FILL_H_
#define HONE_CORE_WORKLOAD_DATA_FILL_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/workload/data/element.h"
#include "core/workload/scope.h"

namespace hone {

// Describes how to generate a buffer's contents.
struct Fill {
  Formula formula;  // Its slots are `fixed`, and then the index i.
  expr::List fixed;
  Element element;
  uint64_t seed = 0;
};

// Fills `out` with the elements from index `first` on, using up to `threads` threads. The result
// does not depend on the number of threads. Floats are truncated for an integer type. Fails, naming
// the index, if the formula fails or the type cannot hold its value.
absl::Status Generate(const Fill& fill, int64_t first, absl::Span<std::byte> out, int threads);

// A fill whose element i is expr::Uniform(expr::RandomBits(key, i), low, high).
struct UniformFill {
  uint64_t key;
  double low;
  double high;
};

// Gives nothing unless the formula is a call of uniform() whose bounds are the same for all
// elements.
std::optional<UniformFill> AsUniform(const Fill& fill);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_FILL_H_
