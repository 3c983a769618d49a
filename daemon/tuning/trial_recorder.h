#ifndef HONE_DAEMON_TUNING_TRIAL_RECORDER_H_
#define HONE_DAEMON_TUNING_TRIAL_RECORDER_H_

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/statusor.h"
#include "core/objective/objective.h"
#include "daemon/store/results.h"
#include "daemon/tuning/job_device.h"
#include "daemon/tuning/options.h"
#include "hone/v1/service.pb.h"

namespace hone {

using ProgressCallback = std::function<void(const v1::JobProgress&)>;

// A trial that is not retired, as a job holds it.
struct Trial {
  Candidate candidate;
  StoredTrial stored;
  // How many times slower than usual the device ran when this trial was first timed.
  double slowdown = 1;
  bool was_leader = false;
  // How long its check in this job's search ran, if that cost more than a build.
  std::optional<absl::Duration> long_run;
  // The position of this job's first sample, and the median score of this job's samples.
  int first_new_sample = 0;
  std::optional<double> new_median;
  // The parts of Verify() that the trial has passed in this job.
  v1::Verification verification;
  // Whether the machine has kept the trial from running. If so, this job leaves it out, and its
  // stored status does not change.
  bool postponed = false;

  bool failed() const { return postponed || stored.trial.status() > v1::TRIAL_STATUS_OK; }
  // Whether the trial can win: it has passed, and has a usable sample.
  bool timed() const { return !postponed && stored.median_score.has_value(); }
  // Uses only this job's samples if there are any, since a device's speed changes. Infinite unless
  // timed().
  double median_score() const {
    return postponed ? HUGE_VAL : new_median.value_or(stored.median_score.value_or(HUGE_VAL));
  }
  // How long the run of the last usable sample took, whatever the objective.
  absl::Duration run_time() const;
};

// A job's device and its study's trials. All measuring goes through here, so that every sample
// and failure is recorded. Trials keep their addresses. Not thread-safe.
class TrialRecorder {
 public:
  // The references must outlive the recorder.
  TrialRecorder(const Study& study, JobDevice& device, ResultStore& store, JobTag job,
                const JobOptions& options, ProgressCallback on_progress);

  // Reads the stored trials, except for the failed ones that get another try. A trial gets one if
  // the options ask for it, if a new constraint rules out the sizes at which it failed the race
  // check, if version 0.1.0 failed it by mistake, or if a caller's answers may have changed.
  absl::Status Load();
  // The candidates that get another try.
  std::vector<Candidate> Retries() const;

  const Study& study() const { return study_; }
  const JobOptions& options() const { return options_; }
  JobTag job() const { return job_; }
  const ObjectiveRules& objective() const { return RulesOf(study_.objective()); }
  double Score(const Outcome& outcome) const;
  JobDevice& device() { return device_; }
  ResultStore& store() { return store_; }
  std::deque<Trial>& trials() { return trials_; }
  // Leaves out the postponed trials.
  std::vector<const StoredTrial*> StoredTrials() const;
  // Null if the candidate has no trial.
  Trial* Find(const Candidate& candidate);
  absl::Time start_date() const { return start_date_; }
  absl::Duration Elapsed() { return device_.Now() - start_; }
  // Roughly how long a sample of the trial takes.
  absl::Duration SampleCost(const Trial& trial) const {
    return std::max(trial.run_time(), objective().SampleCost().least);
  }
  int new_trial_count() const { return new_trial_count_; }
  int postponed_count() const { return postponed_count_; }
  const std::string& postponed_cause() const { return postponed_cause_; }
  // The error for a job that cannot do without a postponed trial.
  absl::Status MachineError() const;
  // The error for a job in which no trial can win.
  absl::Status NoWinnerError() const;
  // The error for a trial that had passed, if it has since failed or been postponed.
  absl::Status RequireStillPassing(const Trial& trial) const;

  // Loads the inputs for the search or, if `recheck` is positive, new inputs for that recheck. In a
  // study without a reference, candidates are tried as the source of the right output until one
  // runs. Every job of such a study has the same inputs, so that votes can be compared between
  // jobs.
  absl::Status LoadInputs(int recheck = 0);
  // Loads the inputs of an earlier check, by its `seed()`.
  absl::Status LoadInputsOf(uint64_t seed);
  uint64_t seed() const { return inputs_->seed(); }
  // Has the next inputs come from the study's dataset, or from one of its siblings.
  void UseDataset(const Dataset& dataset);
  // In a study without a reference, the candidate that gave the right output for the loaded inputs.
  const std::optional<Candidate>& source() const { return source_; }

  // Stores that a trial of this build has started. If the build failed, so has the trial.
  absl::StatusOr<Trial*> Start(const Build& build,
                               std::optional<v1::TrialStatus> fleet_status = std::nullopt);
  // Starts a trial, checks it and briefly times it.
  absl::StatusOr<Trial*> Try(const Build& build);
  // Each runs the trial once, and fails it if the outcome is a failure.
  absl::StatusOr<Outcome> Check(Trial& trial, StartingMemory memory = StartingMemory::kPoisoned);
  absl::StatusOr<Outcome> Time(Trial& trial);
  // Stores a failure that the candidate has had outside any trial, and saves it.
  absl::Status Fail(const Candidate& candidate, const Outcome& failure);
  // Runs a trial with a wrong result again, to learn which other trials it agrees with.
  absl::Status CastVote(Trial& trial);
  // Fails the trial for a fault that the race check found, and saves it.
  absl::Status FailRaceCheck(Trial& trial, const Outcome& fault,
                             const v1::Verification& verification);
  // Marks the trial as fit to serve, and saves it.
  absl::Status MarkVerified(Trial& trial);
  // Calls Time() and, if that succeeds, AddSample().
  absl::StatusOr<Outcome> Sample(Trial& trial, v1::Phase phase);
  // Takes the samples that the trial lacks by the options' least_sample_count, and saves it.
  absl::Status TakeLeastSamples(Trial& trial);
  void AddSample(Trial& trial, const Outcome& outcome, v1::Phase phase, int round = 0);
  // Stores what has changed, apart from trials that have not ended.
  absl::Status Save();

  // Tells the progress callback, if there is one. The trials may be null.
  void Report(v1::Phase phase, const Trial* ended, const Trial* leader, int contender_count = 0);

 private:
  const std::string& WorkloadWord() const;
  void Record(Trial& trial, const Outcome& outcome);
  std::optional<Candidate> NextSource(int attempt);
  absl::Status LoadFromFirstThatRuns();
  absl::Status RecordVote(Trial& trial, const Outcome& wrong);
  v1::Trial WithoutSamples(const Trial& trial) const;

  const Study& study_;
  JobDevice& device_;
  ResultStore& store_;
  const JobTag job_;
  const JobOptions& options_;
  const ProgressCallback on_progress_;
  const absl::Time start_;
  const absl::Time start_date_;
  Rng rng_;
  const Dataset* dataset_ = study_.dataset();
  std::optional<v1::CheckInputs> inputs_;  // Those that are loaded.
  std::optional<Candidate> source_;
  std::deque<Trial> trials_;
  std::map<Candidate, Trial*> by_candidate_;
  std::map<Candidate, StoredTrial> to_retry_;
  // The candidates in `to_retry_` whose failure in the race check still counts.
  std::set<Candidate> failed_race_check_;
  std::set<Trial*> changed_;
  int new_trial_count_ = 0;
  int failed_trial_count_ = 0;
  int postponed_count_ = 0;
  std::string postponed_cause_;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_TRIAL_RECORDER_H_
