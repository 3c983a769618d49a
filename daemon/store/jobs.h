#ifndef HONE_DAEMON_STORE_JOBS_H_
#define HONE_DAEMON_STORE_JOBS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/database.h"
#include "hone/v1/job.pb.h"

namespace hone {

// Stores the jobs, so that they outlive the daemon. Safe from any thread.
class JobStore {
 public:
  // Only this many of the jobs that have ended are kept; the older ones are deleted.
  static constexpr int kEndedJobsKept = 1000;

  explicit JobStore(Database& database) : database_(database) {}

  // Remembers the job's latest state until Flush(). This never waits for the database, so it may be
  // called under a lock that queries need.
  void Put(const v1::Job& job);
  // Stores the jobs that Put() has remembered. After an error, the next call tries them again.
  absl::Status Flush();

  absl::StatusOr<int64_t> LastId();
  // Lists the oldest first.
  absl::StatusOr<std::vector<v1::Job>> Unfinished();
  // Lists the last to end first.
  absl::StatusOr<std::vector<v1::Job>> Ended(int limit);
  absl::StatusOr<v1::Job> Find(int64_t id);

 private:
  Database& database_;
  std::mutex flushing_;  // Keeps an older state from being written over a newer.
  std::mutex mutex_;
  std::map<int64_t, v1::Job> unwritten_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_JOBS_H_
