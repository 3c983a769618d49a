#ifndef HONE_DAEMON_TUNING_LAB_H_
#define HONE_DAEMON_TUNING_LAB_H_

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/store/results.h"
#include "daemon/tuning/device.h"
#include "daemon/tuning/options.h"
#include "hone/v1/service.pb.h"

namespace hone {

// Enough in a row to catch a candidate that is wrong on every fifth launch. Cheap ones get more.
inline constexpr int kLeastRechecks = 6;

using ProgressCallback = std::function<void(const v1::JobProgress&)>;

// A trial that is not retired, as a job holds it.
struct Trial {
  Candidate candidate;
  StoredTrial stored;
  // How many times slower than at its best the device ran when this trial was first timed.
  double slowdown = 1;
  bool was_leader = false;
  std::optional<v1::RaceCheck> race_check;

  bool failed() const { return stored.trial.status() > v1::TRIAL_STATUS_OK; }
  // Whether it can win: it has passed, and has a usable sample.
  bool timed() const { return stored.median.has_value(); }
  // Of its samples' scores.
  absl::Duration median() const { return stored.median.value_or(absl::InfiniteDuration()); }
};

// A job's device and its study's trials. All measuring goes through here, so that every sample
// and failure is recorded. Trials keep their addresses. Not thread-safe.
class Lab {
 public:
  // The references must outlive it.
  Lab(const Study& study, Device& device, ResultStore& store, JobTag job, const JobOptions& options,
      ProgressCallback on_progress);

  // Reads the stored trials, but for those that the options give another try.
  absl::Status Load();
  std::vector<Candidate> Retries() const;

  const Study& study() const { return study_; }
  Device& device() { return device_; }
  std::deque<Trial>& trials() { return trials_; }
  std::vector<const StoredTrial*> StoredTrials() const;
  Trial* Find(const Candidate& candidate);
  absl::Time start_date() const { return start_date_; }
  absl::Duration Elapsed() { return device_.Now() - start_; }
  // Roughly how long a sample takes, however fast the candidate.
  absl::Duration LeastSampleCost() const;
  int new_trial_count() const { return new_trial_count_; }

  // Stores that a trial of this build has started. If the build failed, so has the trial.
  absl::StatusOr<Trial*> Start(const Build& build,
                               std::optional<v1::TrialStatus> fleet_status = std::nullopt);
  // Each fails the trial if the outcome says so.
  absl::StatusOr<Outcome> Check(Trial& trial);
  absl::StatusOr<Outcome> Time(Trial& trial);
  // Checks it as often as a candidate that is to be served deserves, or until it fails. Gives the
  // number of checks.
  absl::StatusOr<int> CheckThoroughly(Trial& trial);
  // Sets its race_check, or fails it. One that this job or a promotion has a result for is spared.
  absl::Status CheckRaces(Trial& trial);
  // Time(), then AddSample().
  absl::StatusOr<Outcome> Sample(Trial& trial, v1::Phase phase);
  void AddSample(Trial& trial, const Outcome& outcome, v1::Phase phase, int round = 0);
  // Stores what has changed, apart from trials that have not ended.
  absl::Status Save();

  void Report(v1::Phase phase, const Trial* ended, const Trial* leader, int contender_count = 0);

 private:
  void Record(Trial& trial, const Outcome& outcome);
  v1::Trial Outline(const Trial& trial) const;

  const Study& study_;
  Device& device_;
  ResultStore& store_;
  const JobTag job_;
  const JobOptions& options_;
  const ProgressCallback on_progress_;
  const absl::Time start_;
  const absl::Time start_date_;
  std::deque<Trial> trials_;
  std::map<Candidate, Trial*> by_candidate_;
  std::map<Candidate, StoredTrial> to_retry_;
  std::set<Trial*> changed_;
  int new_trial_count_ = 0;
  int failed_trial_count_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_LAB_H_
