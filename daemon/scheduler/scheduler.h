#ifndef HONE_DAEMON_SCHEDULER_SCHEDULER_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULER_H_

#include "daemon/scheduler/scheduler_state.h"

namespace hone {

// Gives each card a queue and a thread, which runs the card's jobs one at a time, in JobQueue's
// order. Jobs are stored, and outlive the daemon. Safe from any thread.
class Scheduler {
 public:
  explicit Scheduler(SchedulerSetup setup) : state_{std::move(setup)} {}
  ~Scheduler() { Shutdown(); }

  // Queues the jobs that an earlier daemon left unfinished. Call this before anything else.
  absl::Status Resume();

  // Queues a requested search, or joins an equal one. The job is stored before this returns. With a
  // `range`, the study must be one of its own.
  absl::StatusOr<JobFollower> Submit(const Study& study, const v1::TuneOptions& options,
                                     bool detach, const v1::Range* range = nullptr);
  // Runs `task` as a requested job of origin PROFILE, and waits for it. Once `caller_left` returns
  // true, this cancels the job and fails with CANCELLED, though the task may still be running.
  absl::Status RunTask(const Study& study, DeviceTask task,
                       const std::function<bool()>& caller_left,
                       const v1::TuneOptions& options = {});

  // Records that clients have run or asked for a study, for `stake` more time in all. Adds what the
  // study needs to its workload's background job, or queues one. A full queue drops the job with
  // the least at stake. Returns why the study will not be tuned, or null if it will.
  const char* NoteUse(const StudyNeeds& needs, absl::Duration stake);
  // Queues a background search of a study that has a winner already, unless a job is working on the
  // study. Returns what NoteUse() does.
  const char* ContinueSearch(const StudyNeeds& study, absl::Duration stake);

  // Whether the timings that clients report now may count towards drift: Hone is not using the
  // study's card, is not tuning the study, and has not just retuned it.
  bool MayRetune(const StudyNeeds& study);
  // Queues a background search of a study whose timings have drifted.
  void Retune(const StudyNeeds& study);

  // Lists the jobs in the order of hone.v1.ListJobsResponse.
  absl::StatusOr<std::vector<v1::Job>> List(bool with_ended);
  // Returns once the job has ended.
  absl::StatusOr<v1::Job> Cancel(int64_t id);

  // Stops all jobs, refuses new ones, and waits for the cards' threads. Followers get UNAVAILABLE.
  // Detached and background jobs stay stored, for the next daemon to resume.
  void Shutdown();

 private:
  absl::Status Restore(const v1::Job& job);
  bool LacksCaller(const StudyNeeds& study) const {
    return study.needs_caller && !setup_.has_caller(study.selector.workload());
  }
  // Queues a requested job that runs `task`, or that searches if `task` is empty.
  absl::StatusOr<JobFollower> Request(const Study& study, const v1::TuneOptions& options,
                                      bool detach, DeviceTask task,
                                      const v1::Range* range = nullptr);
  // Queues a background job that starts with a search of `study`.
  void EnqueueSearch(const StudyNeeds& study, v1::JobOrigin origin)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(state_.mutex);
  v1::Job NewJob(const StudyNeeds& study, v1::JobOrigin origin)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(state_.mutex);
  std::shared_ptr<QueuedJob> Enqueue(Card& card, QueuedJob job, bool detach)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(state_.mutex);
  // Adds to the time that clients have run a selected member, and says whether that has now become
  // enough for a search at its very sizes to pay.
  bool HasBecomeHot(const StudyNeeds& study, absl::Duration stake)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(state_.mutex);
  // Makes room for a background job with `stake`, or returns false if all others have more.
  bool MakeRoom(Card& card, absl::Duration stake) ABSL_EXCLUSIVE_LOCKS_REQUIRED(state_.mutex);

  SchedulerState state_;
  const SchedulerSetup& setup_ = state_.setup;
  std::map<std::string, absl::Duration> selected_time_ ABSL_GUARDED_BY(state_.mutex);
  int64_t last_id_ ABSL_GUARDED_BY(state_.mutex) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULER_H_
