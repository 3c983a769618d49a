#ifndef HONE_DAEMON_TUNING_OPTIONS_H_
#define HONE_DAEMON_TUNING_OPTIONS_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/search/searcher.h"
#include "hone/v1/job.pb.h"

namespace hone {

namespace v1 {
bool operator==(const PastStudy& a, const PastStudy& b);
}  // namespace v1

// See hone.v1.TuneOptions.
struct JobOptions {
  absl::Duration budget = absl::Seconds(30);
  int trial_limit = std::numeric_limits<int>::max();
  absl::Duration timeout = absl::Seconds(10);
  uint64_t seed = 0;
  SearchMethod search = SearchMethod::kModel;
  bool early_stop = true;
  bool retry_failed = false;
  std::vector<v1::PastStudy> history;
  int64_t caller_id = 0;
  int least_sample_count = 0;
  bool time_rejected = false;
  // Whether a noisy elimination may use the part of the budget that the search left.
  bool elimination_takes_unspent = true;
  // Whether to wait for each of the searcher's proposals. That leaves a real device idle, but makes
  // a replay repeat exactly.
  bool lockstep = false;
  // Whether a command that repeats a failure gives the workload's id, since its name may mean
  // another version.
  bool names_workload_by_id = false;

  friend bool operator==(const JobOptions&, const JobOptions&) = default;
};

// Validates a request's options, and fills in the defaults and a seed.
absl::StatusOr<JobOptions> ToJobOptions(const v1::TuneOptions& options);

v1::TuneOptions Describe(const JobOptions& options);

// Identifies a job in the samples and promotions that it stores.
struct JobTag {
  int64_t id = 0;
  v1::JobOrigin origin = v1::JOB_ORIGIN_REQUEST;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_OPTIONS_H_
