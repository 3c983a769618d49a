#ifndef HONE_CORE_WORKLOAD_COUNTS_H_
#define HONE_CORE_WORKLOAD_COUNTS_H_

#include "hone/v1/explanation.pb.h"

namespace hone {

// Adds every count of `part` to `total`, as for another launch or band. A `part` that stands for
// more work than was executed gives the factor in `times`, and `total` then says that it is
// sampled.
void AddCounts(const v1::ExecutionStats& part, v1::ExecutionStats& total, double times = 1);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_COUNTS_H_
