#ifndef HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_
#define HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "daemon/scheduler/demand.h"
#include "daemon/scheduler/shared_job.h"
#include "daemon/tuning/device.h"
#include "daemon/tuning/options.h"

namespace hone {

// The work of a job that does not search.
using Errand = std::function<absl::Status(const Study&, Device&, JobTag)>;

// A job that has not ended.
struct QueuedJob {
  // A study that a background job has been asked for.
  struct Wish {
    Demand demand;
    absl::Duration stake;
  };
  static constexpr size_t kMostWishes = 8;

  v1::Job job;
  const std::shared_ptr<SharedJob> shared = std::make_shared<SharedJob>();
  // The key of job.study(), once the job is bound to search that one.
  std::optional<std::string> search_key;
  Errand errand;  // In place of that search, if it is set.
  // For a background job: what it merges, its studies, and the time at stake.
  std::string bucket;
  std::vector<Wish> wishes;
  absl::Duration stake;

  bool requested() const { return job.origin() == v1::JOB_ORIGIN_REQUEST || errand; }
  bool has_check() const;
  bool has_search() const;
  // Adds to the stake. A full list of wishes keeps those with the most.
  void Want(const Demand& demand, absl::Duration more);
  void Forget(const std::string& study_key);
  v1::Job Describe() const;
};

// A job's time on the device. A job has several if it is pre-empted or runs in the background.
struct JobTurn {
  enum class Kind : uint8_t {
    kCheck,
    kFirstSearch,  // Which is skipped if the study has got a winner meanwhile.
    kSearch,
  };

  std::shared_ptr<QueuedJob> queued;
  Kind kind = Kind::kSearch;
  v1::StudySelector study;
  std::string study_key;
};

// One device's jobs, and the order in which they run: the requested as they came, then the
// background's checks, then its searches, each by the time at stake. Not thread-safe.
class JobQueue {
 public:
  static constexpr int kMostRequested = 256;
  static constexpr int kMostBackground = 64;
  // Once a search has waited for this many checks, it gets a turn of a few trials, or of its final,
  // so that a flood of sizes cannot starve it.
  static constexpr int kMostChecksInARow = 8;
  static constexpr int kTrialsInATurn = 4;

  void Add(std::shared_ptr<QueuedJob> queued) { jobs_.push_back(std::move(queued)); }
  void Remove(const QueuedJob& queued);

  // The oldest first.
  const std::vector<std::shared_ptr<QueuedJob>>& jobs() const { return jobs_; }
  // The running job first, and then in the order in which they would run now.
  std::vector<std::shared_ptr<QueuedJob>> Ranked() const;
  int CountRequested() const;
  int CountBackground() const { return static_cast<int>(jobs_.size()) - CountRequested(); }
  // The background job to drop for a new one with `stake`, or null if none has less.
  std::shared_ptr<QueuedJob> Weakest(absl::Duration stake) const;

  // Requires a job.
  JobTurn Next() const;
  // Whether other work must come before the rest of this turn.
  bool Preempts(const JobTurn& running) const;
  // Records that the running search has run its turn's `count`th trial.
  void Searched(int count) {
    if (count == kTrialsInATurn) checks_in_a_row_ = 0;
  }
  // Records a background turn that has run to its end.
  void Completed(const JobTurn& turn);

 private:
  std::vector<std::shared_ptr<QueuedJob>> jobs_;
  int checks_in_a_row_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_
