#ifndef HONE_CORE_WORKLOAD_COUNTS_H_
#define HONE_CORE_WORKLOAD_COUNTS_H_

#include "hone/v1/explanation.pb.h"

namespace hone {

// Adds every count of `part`, such as one launch or band, to `total`. If `part` is a sample of more
// work, `times` scales it up, and `total` is marked as sampled.
void AddCounts(const v1::ExecutionStats& part, v1::ExecutionStats& total, double times = 1);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_COUNTS_H_
