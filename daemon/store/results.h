#ifndef HONE_DAEMON_STORE_RESULTS_H_
#define HONE_DAEMON_STORE_RESULTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/store/database.h"
#include "daemon/workload/study.h"
#include "hone/v1/trial.pb.h"

namespace hone {

struct StoredTrial {
  v1::Trial trial;  // Without its profile, which follows from the samples.
  std::string strategy_key;
  absl::Duration timeout;  // That it ran under.
  std::optional<absl::Duration> median;
  std::vector<double> fingerprint;  // Of a wrong output.

  Params params() const { return {trial.params().begin(), trial.params().end()}; }
};

struct JobId {
  int64_t job = 0;
  int64_t study = 0;
};

struct Promotion {
  int64_t trial_id = 0;
  v1::Evidence evidence;
  bool own = true;  // Whether it was made for this very version of the workload.
};

struct StoredStudy {
  std::string key;
  Sizes sizes;
  std::string device_name;
};

// Jobs, trials, samples and promotions. A study is named by its key. Safe from any thread.
class ResultStore {
 public:
  enum class Samples : uint8_t { kWith, kWithout };

  explicit ResultStore(Database& database) : database_(database) {}

  // Closes the jobs, and forgets the trials, that an earlier daemon left running. Returns the
  // candidates of those trials.
  absl::StatusOr<std::vector<std::string>> Recover();

  absl::StatusOr<JobId> StartJob(const Study& study, uint64_t seed);
  absl::Status EndJob(JobId job, const std::string& outcome);

  // Records that the trial is about to run, and gives it its id.
  absl::Status StartTrial(JobId job, StoredTrial& trial);
  // Stores the trials' states and the samples that they have gained, all or nothing.
  absl::Status Save(const std::vector<const StoredTrial*>& trials);
  absl::Status Promote(JobId job, const Promotion& promotion);

  // The first `limit` finished trials with an id above `after`, the retired included.
  absl::StatusOr<std::vector<StoredTrial>> Trials(const std::string& study_key, Samples samples,
                                                  int64_t after = 0, int limit = -1);
  // First the promotions made for this very workload, then the rest, each the newest first.
  absl::StatusOr<std::vector<Promotion>> Promotions(const Study& study);
  // The studies of workloads of this name that have a trial which passed, the newest first.
  absl::StatusOr<std::vector<StoredStudy>> Studies(const std::string& workload_name, int limit);

 private:
  void SaveTrial(const StoredTrial& stored);
  void LoadSamples(v1::Trial& trial);

  Database& database_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RESULTS_H_
