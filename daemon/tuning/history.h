#ifndef HONE_DAEMON_TUNING_HISTORY_H_
#define HONE_DAEMON_TUNING_HISTORY_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/search/searcher.h"
#include "daemon/store/results.h"
#include "hone/v1/job.pb.h"

namespace hone {

// Studies of the same workload name whose trials are not in this daemon's store.
struct RemoteStudies {
  std::vector<StoredStudy> studies;
  std::function<std::vector<StoredTrial>(const StoredStudy&)> read_trials;
};

// Loads the results that can guide a search of `study`, the most closely related first: its own
// retired trials, and then the studies of the same name that are nearest in sizes and device.
absl::StatusOr<std::vector<PastStudy>> LoadHistory(ResultStore& store, const Study& study,
                                                   const RemoteStudies& remote = {});

// The part of a request's history that applies to `study`.
PastStudy GivenHistory(const v1::PastStudy& given, const Study& study);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_HISTORY_H_
