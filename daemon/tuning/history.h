#ifndef HONE_DAEMON_TUNING_HISTORY_H_
#define HONE_DAEMON_TUNING_HISTORY_H_

#include <vector>

#include "absl/status/statusor.h"
#include "daemon/search/searcher.h"
#include "daemon/store/results.h"
#include "hone/v1/job.pb.h"

namespace hone {

// What can guide a search of `study`, the most closely related first: its own retired trials, then
// the studies of the same name that are nearest in sizes and device.
absl::StatusOr<std::vector<PastStudy>> LoadHistory(ResultStore& store, const Study& study);

// What of a request's history applies to `study`.
PastStudy GivenHistory(const v1::PastStudy& given, const Study& study);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_HISTORY_H_
