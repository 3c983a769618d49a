// Works out which stored results apply to the versions of a workload.

#ifndef HONE_DAEMON_STORE_VERSIONS_H_
#define HONE_DAEMON_STORE_VERSIONS_H_

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/workload/study.h"
#include "daemon/store/records.h"

namespace hone {

using Versions = std::vector<std::shared_ptr<const Workload>>;

// Rebuilds a stored study from `workload`. The result serves for looking up trials, but not for a
// search. Null if the stored study belongs to another version.
std::shared_ptr<const Study> RecreateStudy(const std::shared_ptr<const Workload>& workload,
                                           const StoredStudy& stored);

// The keys of the strategies that one of `versions` has in this study.
std::set<std::string> StrategiesInUse(const StoredStudy& study, const Versions& versions);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_VERSIONS_H_
