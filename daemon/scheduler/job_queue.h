#ifndef HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_
#define HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/scheduler/shared_job.h"
#include "daemon/scheduler/study_needs.h"
#include "daemon/tuning/job_device.h"
#include "daemon/tuning/options.h"

namespace hone {

// Work on a device that is not a search, such as measuring a profile or verifying a pin.
using DeviceTask = std::function<absl::Status(const Study&, JobDevice&, JobTag)>;

// A search that a Tune call has asked for.
struct RequestedSearch {
  std::string study_key;  // For a search of a range, its range key.
};

// A task that a call is waiting for.
struct RequestedTask {
  std::string study_key;
  DeviceTask run;
};

// The work that queries have shown one workload to need on one model of device: a check of the
// answer at each size, and either a search at each of a few sizes or one search of their whole
// range. A stake is the run time of the calls that would benefit.
struct BackgroundWork {
  struct WaitingStudy {
    StudyNeeds needs;
    absl::Duration stake;
    bool is_in_search = false;  // Whether the search of the range has taken it over.
  };

  static constexpr size_t kMostWaitingStudies = 1024;
  // This many sizes without a member to serve are searched together.
  static constexpr int kLeastSizesOfARange = 8;

  // Returns the study with the most at stake among those that have this need, or null.
  const WaitingStudy* MostAtStake(bool StudyNeeds::* need) const;

  // Drops the studies that need nothing more, unless the range is being searched.
  void DropMetNeeds();

  std::string range_key;
  // The key of the study whose search has begun and has turns left, if there is one.
  std::optional<std::string> searched_study_key;
  // Whether a search of the range is due or has turns left. It then does the checks too.
  bool searches_range = false;
  // Whether that search has only its checks in range left, which make no plan faster.
  bool has_served_range = false;
  std::vector<WaitingStudy> waiting;
  absl::Duration stake;
};

// A job that has not ended. Its kind of work never changes.
struct QueuedJob {
  // Null for a requested job.
  BackgroundWork* background() { return std::get_if<BackgroundWork>(&work); }
  const BackgroundWork* background() const { return std::get_if<BackgroundWork>(&work); }
  bool requested() const { return background() == nullptr; }
  absl::Duration stake() const { return requested() ? absl::ZeroDuration() : background()->stake; }
  // Whether it needs a turn for a check.
  bool has_check() const;
  // Also true of any requested job.
  bool has_search() const;
  // Whether none of the sizes that clients use would gain from it, so that all other work goes
  // first.
  bool can_wait() const;
  // Whether clients have nothing to run until one of its checks is done.
  bool blocks_clients() const;
  // Whether the job was requested for this study, or has begun to search it.
  bool WorksOn(const std::string& study_key) const;
  // Adds to a background job. If too many studies are waiting, the least important is dropped.
  void AddNeeds(const StudyNeeds& needs, absl::Duration added_stake);
  v1::Job Describe() const;

  v1::Job job;
  std::variant<RequestedSearch, RequestedTask, BackgroundWork> work;
  const std::shared_ptr<SharedJob> shared = std::make_shared<SharedJob>();
};

// One stretch of a job's time on its card. A requested job has one turn. A background job has one
// for each check and each stage of its search, and another whenever it has been pre-empted.
struct JobTurn {
  enum class Kind : uint8_t {
    kRequestedSearch,
    kRequestedTask,
    kCheck,
    kFirstSearch,  // This is skipped if the study has got a winner meanwhile.
    kLaterSearch,
    kRangeSearch,
  };

  std::shared_ptr<QueuedJob> queued;
  Kind kind;
  v1::StudySelector study;
  std::string study_key;
};

// One card's jobs, and the order in which they run. Requested jobs go first, as they came. Then
// come background checks, and then background searches, each by the time at stake. Not thread-safe.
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

  // Lists the oldest first.
  const std::vector<std::shared_ptr<QueuedJob>>& jobs() const { return jobs_; }
  // Lists the running job, and then the others in the order in which they would run now.
  std::vector<std::shared_ptr<QueuedJob>> Ranked() const;
  int CountRequested() const;
  int CountBackground() const { return static_cast<int>(jobs_.size()) - CountRequested(); }
  bool WorksOn(const std::string& study_key) const;
  // Returns the background job to drop for a new one with `stake`, or null if none has less.
  std::shared_ptr<QueuedJob> JobToDrop(absl::Duration stake) const;

  // The queue must not be empty.
  JobTurn NextTurn() const;
  // Whether other work must come before the rest of a running background turn.
  bool Preempts(const JobTurn& running) const;
  // Records that the running search has now run `count` trials in its turn.
  void NoteTrials(int count) {
    if (count >= kTrialsInATurn) checks_in_a_row_ = 0;
  }
  // Records that a background turn has run to its end, and clears the needs that it has met.
  void NoteCompleted(const JobTurn& turn);

 private:
  std::vector<std::shared_ptr<QueuedJob>> jobs_;
  int checks_in_a_row_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_JOB_QUEUE_H_
