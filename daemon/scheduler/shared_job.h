#ifndef HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
#define HONE_DAEMON_SCHEDULER_SHARED_JOB_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "hone/v1/job.pb.h"

namespace hone {

// A job as its runner and its followers share it. The runner never waits for a follower: one that
// falls far behind misses some progress. Safe from any thread.
class SharedJob {
 public:
  struct News {
    std::vector<v1::JobProgress> progress;
    std::optional<absl::StatusOr<v1::TuneResult>> result;
  };

  std::stop_token stop_token() const { return stop_.get_token(); }
  bool cancelled() const { return stop_.stop_requested(); }
  void Cancel() { stop_.request_stop(); }

  void Publish(const v1::JobProgress& progress);
  void Finish(absl::StatusOr<v1::TuneResult> result);

  // Adds a follower, unless the job has finished or is cancelled. With `detach`, the job will go on
  // without any.
  bool Join(bool detach);
  // Cancels the job if this was its last follower and it is not detached.
  void Leave();
  bool detached();
  // What has happened since `cursor`, which starts at 0. Waits up to `wait` for something.
  News Await(int64_t& cursor, absl::Duration wait);

 private:
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<v1::JobProgress> recent_;
  int64_t published_ = 0;
  std::optional<absl::StatusOr<v1::TuneResult>> result_;
  int followers_ = 0;
  bool detached_ = false;
};

// One follower's place in a job, which it has joined. Leaves the job when destroyed.
class Ticket {
 public:
  Ticket(std::shared_ptr<SharedJob> shared, v1::Job job, int jobs_ahead)
      : shared_(std::move(shared)), job_(std::move(job)), jobs_ahead_(jobs_ahead) {}
  Ticket(Ticket&&) = default;
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket() {
    if (shared_ != nullptr) shared_->Leave();
  }

  // As it was when joined.
  const v1::Job& job() const { return job_; }
  int jobs_ahead() const { return jobs_ahead_; }
  SharedJob::News Await(absl::Duration wait) { return shared_->Await(cursor_, wait); }
  // How the job ended, or CANCELLED if `caller_left` first.
  absl::Status AwaitEnd(const std::function<bool()>& caller_left);

 private:
  std::shared_ptr<SharedJob> shared_;
  v1::Job job_;
  int jobs_ahead_;
  int64_t cursor_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
