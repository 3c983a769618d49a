#ifndef HONE_DAEMON_RANGE_RANGE_SUMMARY_H_
#define HONE_DAEMON_RANGE_RANGE_SUMMARY_H_

#include "absl/status/statusor.h"
#include "daemon/store/results.h"

namespace hone {

// The portfolio that serves the study's range, without the trust of any member that the race check
// has failed on any device. The result must not outlive the study's workload.
absl::StatusOr<std::optional<ServedPortfolio>> FindPortfolio(ResultStore& store,
                                                             const Study& study);

// Describes that portfolio and how it does at the sizes that were timed. Nothing if there is none.
absl::StatusOr<std::optional<v1::RangeSummary>> SummarizeRange(ResultStore& store,
                                                               const Study& study);

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_RANGE_SUMMARY_H_
