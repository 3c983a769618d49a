#ifndef HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
#define HONE_DAEMON_SCHEDULER_SHARED_JOB_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/tuning/options.h"
#include "daemon/workload/study.h"
#include "hone/v1/service.pb.h"

namespace hone {

struct JobRequest {
  std::shared_ptr<const Study> study;
  JobOptions options;
  bool seed_was_given = true;

  // Whether one job can serve both.
  bool Matches(const JobRequest& other) const;
};

// A job as its runner and its followers share it. The runner never waits for a follower: one that
// falls far behind misses some progress. Safe from any thread.
class SharedJob {
 public:
  struct News {
    std::vector<v1::JobProgress> progress;
    std::optional<absl::StatusOr<v1::TuneResult>> result;
  };

  explicit SharedJob(JobRequest request) : request_(std::move(request)) {}

  const JobRequest& request() const { return request_; }
  std::stop_token stop_token() const { return stop_.get_token(); }
  void Cancel() { stop_.request_stop(); }

  void Publish(const v1::JobProgress& progress);
  void Finish(absl::StatusOr<v1::TuneResult> result);

  // Adds a follower, unless the job has finished or is cancelled.
  bool Join();
  // Cancels the job if this was its last follower.
  void Leave();
  // What has happened since `cursor`, which starts at 0. Waits up to `wait` for something.
  News Await(int64_t& cursor, absl::Duration wait);

 private:
  const JobRequest request_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<v1::JobProgress> recent_;
  int64_t published_ = 0;
  std::optional<absl::StatusOr<v1::TuneResult>> result_;
  int followers_ = 0;
};

// One follower's place in a job, which it has joined. Leaves the job when destroyed.
class Ticket {
 public:
  Ticket(std::shared_ptr<SharedJob> job, int jobs_ahead)
      : job_(std::move(job)), jobs_ahead_(jobs_ahead) {}
  Ticket(Ticket&&) = default;
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket() {
    if (job_ != nullptr) job_->Leave();
  }

  const JobRequest& request() const { return job_->request(); }
  int jobs_ahead() const { return jobs_ahead_; }
  SharedJob::News Await(absl::Duration wait) { return job_->Await(cursor_, wait); }

 private:
  std::shared_ptr<SharedJob> job_;
  int jobs_ahead_;
  int64_t cursor_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SHARED_JOB_H_
