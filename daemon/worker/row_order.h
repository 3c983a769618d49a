// Pairs the rows of two outputs whose order does not count.

#ifndef HONE_DAEMON_WORKER_ROW_ORDER_H_
#define HONE_DAEMON_WORKER_ROW_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/workload/data/element.h"

namespace hone {

// One array's share of each row. Several arrays may make up the rows together.
struct RowPiece {
  const Element* element;
  size_t row_bytes;
  std::vector<std::byte>* got;
  std::vector<std::byte>* want;
};

// Reorders the first `row_count` rows of `got`, and perhaps of `want`, so that rows which are equal
// or nearly so come at the same places.
void PairRows(const std::vector<RowPiece>& pieces, size_t row_count);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_ROW_ORDER_H_
