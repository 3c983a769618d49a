#ifndef HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
#define HONE_DAEMON_SCHEDULER_SHARED_JOB_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "absl/status/statusor.h"
#include "daemon/scheduler/mutex.h"
#include "hone/v1/job.pb.h"

namespace hone {

// Carries a job's progress and result from the thread that runs it to the callers that follow it,
// and their cancellation back. The job never waits for a follower, so a follower that falls far
// behind misses some progress. Safe from any thread.
class SharedJob {
 public:
  std::stop_token stop_token() const { return stop_.get_token(); }
  bool cancelled() const { return stop_.stop_requested(); }
  void Cancel() { stop_.request_stop(); }

  void Publish(const v1::JobProgress& progress);
  void Finish(absl::StatusOr<v1::TuneResult> result);

  // Adds a follower, or returns false if the job has finished or is cancelled. With `detach`, the
  // job goes on after its last follower has left.
  bool Join(bool detach);
  bool detached();

 private:
  friend class JobFollower;

  std::stop_source stop_;
  Mutex mutex_;
  std::condition_variable changed_;
  std::deque<v1::JobProgress> recent_ ABSL_GUARDED_BY(mutex_);
  int64_t published_count_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<absl::StatusOr<v1::TuneResult>> result_ ABSL_GUARDED_BY(mutex_);
  int follower_count_ ABSL_GUARDED_BY(mutex_) = 0;
  bool detached_ ABSL_GUARDED_BY(mutex_) = false;
};

// A caller that has joined a job. Destroying the last follower cancels the job, unless the job is
// detached.
class JobFollower {
 public:
  JobFollower(std::shared_ptr<SharedJob> shared, v1::Job job, int jobs_ahead)
      : shared_(std::move(shared)), job_(std::move(job)), jobs_ahead_(jobs_ahead) {}
  JobFollower(JobFollower&&) = default;
  ~JobFollower();

  // The job and its place in the queue, as they were when this follower joined.
  const v1::Job& job() const { return job_; }
  int jobs_ahead() const { return jobs_ahead_; }

  // Waits for the job's result, and meanwhile passes its progress to `on_progress`, if that is set.
  // Fails with CANCELLED once `caller_left` returns true.
  absl::StatusOr<v1::TuneResult> AwaitResult(
      const std::function<bool()>& caller_left,
      const std::function<void(const v1::JobProgress&)>& on_progress = {}) const;

 private:
  std::shared_ptr<SharedJob> shared_;
  v1::Job job_;
  int jobs_ahead_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
