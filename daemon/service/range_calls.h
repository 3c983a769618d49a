#ifndef HONE_DAEMON_SERVICE_RANGE_CALLS_H_
#define HONE_DAEMON_SERVICE_RANGE_CALLS_H_

// The parts of the calls that concern ranges.

#include "daemon/service/catalog.h"
#include "daemon/store/results.h"

namespace hone {

// Checks a request's range, and selects a typical study in it. Fails if the range is not valid, or
// the device cannot hold its largest sizes.
absl::StatusOr<v1::StudySelector> SelectStudyOfRange(Catalog& catalog, v1::StudySelector selector,
                                                     const v1::TuneRequest& request);

// Answers GetRange.
absl::StatusOr<v1::GetRangeResponse> DescribeRange(Catalog& catalog, ResultStore& results,
                                                   const v1::GetRangeRequest& request);

// A request that names no sizes and no dataset is for all of the workload's datasets, if it has
// any.
absl::StatusOr<v1::TuneRequest> WithDatasetsAsRange(Catalog& catalog, v1::TuneRequest request);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_RANGE_CALLS_H_
