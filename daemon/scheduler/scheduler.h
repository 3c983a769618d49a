#ifndef HONE_DAEMON_SCHEDULER_SCHEDULER_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULER_H_

#include <map>
#include <thread>
#include <vector>

#include "daemon/scheduler/dispatcher.h"

namespace hone {

// Gives each device a queue and a thread, which runs its jobs one at a time: see JobQueue for the
// order. Jobs are stored, and outlive the daemon. Safe from any thread.
class Scheduler {
 public:
  // The references must outlive it.
  Scheduler(JobStore& jobs, ResultStore& results, ExplanationStore& explanations,
            SchedulerSetup setup)
      : results_(results), explanations_(explanations), setup_(std::move(setup)), state_(jobs) {}
  ~Scheduler() { Shutdown(); }

  // Queues the jobs that an earlier daemon left unfinished. Precedes all other calls.
  absl::Status Resume();

  // Queues a requested job, or joins an equal one. The job is stored before this returns.
  absl::StatusOr<Ticket> Submit(const Study& study, const v1::TuneOptions& options, bool detach);

  // Queues a job of origin PROFILE among the requested. It does not outlive its ticket or the
  // daemon.
  absl::StatusOr<Ticket> SubmitErrand(const Study& study, Errand errand);

  // Says that the study has been run or asked for, for `stake` more time in all. Queues background
  // work for what it needs, or adds to a job that covers it. Past the queue's limit, the job with
  // the least at stake is dropped. Returns why the study will not be tuned, or else null.
  const char* Want(const Demand& demand, absl::Duration stake);

  // Queues a background search of a study that has a winner, unless it has one. Returns as Want
  // does.
  const char* SearchOn(const Demand& demand, absl::Duration stake);

  // Whether the study's live timings can be judged now: Hone is not slowing the device, and the
  // study is not being tuned, nor was just retuned.
  bool MayRetune(const Demand& demand);
  void Retune(const Demand& demand);

  // As hone.v1.ListJobsResponse.
  absl::StatusOr<std::vector<v1::Job>> List(bool with_ended);
  // Returns once the job has ended.
  absl::StatusOr<v1::Job> Cancel(int64_t id);

  // Stops all jobs, refuses new ones, and waits for the devices' threads. Followers get
  // UNAVAILABLE. Jobs that need no follower stay stored.
  void Shutdown();

 private:
  // These need the state locked.
  std::shared_ptr<QueuedJob> NewJob(const Demand& demand, v1::JobOrigin origin);
  void Enqueue(int device_index, const std::shared_ptr<QueuedJob>& queued);
  bool MakeRoom(int device_index, absl::Duration stake);
  absl::StatusOr<Ticket> Admit(const Study& study, const v1::TuneOptions& options, bool detach,
                               Errand errand = {});

  absl::Status Restore(const v1::Job& job);

  ResultStore& results_;
  ExplanationStore& explanations_;
  const SchedulerSetup setup_;
  SchedulerState state_;
  // Guarded by the state's mutex.
  int64_t last_id_ = 0;
  std::map<int, std::thread> threads_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULER_H_
