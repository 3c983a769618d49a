#ifndef HONE_CORE_WORKLOAD_FILL_H_
#define HONE_CORE_WORKLOAD_FILL_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "core/workload/element.h"
#include "core/workload/scope.h"

namespace hone {

// How to generate a buffer.
struct Fill {
  Formula formula;  // Of `fixed`, and then the index.
  expr::List fixed;
  Element element;
  uint64_t seed = 0;
};

// Writes the elements from index `first` on to `out`, on up to `threads` threads. The result does
// not depend on their number. A float is truncated for an integer type; a value that the type
// cannot hold is an error.
absl::Status Generate(const Fill& fill, int64_t first, absl::Span<std::byte> out, int threads);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_FILL_H_
