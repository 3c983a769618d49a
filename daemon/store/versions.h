// What the versions of a workload have a use for, among what is stored.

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

// The stored study as `workload` has it, for looking up its trials and not for a search. Null if it
// is a study of another version.
std::shared_ptr<const Study> Recreate(const std::shared_ptr<const Workload>& workload,
                                      const StoredStudy& stored);

// The keys of the strategies that one of `versions` has in this study.
std::set<std::string> StrategiesInUse(const StoredStudy& study, const Versions& versions);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_VERSIONS_H_
