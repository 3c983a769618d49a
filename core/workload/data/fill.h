#ifndef HONE_CORE_WORKLOAD_DATA_FILL_H_
#define HONE_CORE_WORKLOAD_DATA_FILL_H_

#include <cstddef>
#include <cstdint>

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

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DATA_FILL_H_
