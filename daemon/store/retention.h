#ifndef HONE_DAEMON_STORE_RETENTION_H_
#define HONE_DAEMON_STORE_RETENTION_H_

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "core/workload/workload.h"
#include "daemon/store/database.h"

namespace hone {

inline constexpr absl::Duration kRetention = absl::Hours(30 * 24);
// The most studies to keep that have no winner, no pin, and only the few trials that checks leave.
inline constexpr int kCheckedStudiesKept = 10'000;

// The uses of workloads that the database does not record.
struct WorkloadUsage {
  std::vector<std::shared_ptr<const Workload>> built_in;
  std::set<std::string> workload_ids;  // The workloads that were asked for since the last sweep.
};

// Deletes what has not been used for kRetention: live samples, versions of a workload other than
// the latest, and retired trials. A trial is retired once no stored version has its study and its
// strategy. Pinned trials stay, as do the trials of a workload with a version that cannot be read.
// The sweep works in short transactions, and ends early on `stop`.
absl::Status Sweep(Database& database, const WorkloadUsage& usage, absl::Time now,
                   const std::stop_token& stop = {});

// The part of Sweep() that deletes the oldest studies which were only checked. It spares the study
// with `spared_key`.
absl::Status DeleteOldChecks(Database& database, const std::string& spared_key = "");

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RETENTION_H_
