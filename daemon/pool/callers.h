#ifndef HONE_DAEMON_POOL_CALLERS_H_
#define HONE_DAEMON_POOL_CALLERS_H_

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/scheduler/mutex.h"
#include "hone/v1/caller.pb.h"

namespace hone {

// The two directions of an Attach call. `read` and `write` block, and return false once the call
// has ended. `cancel` ends it, from any thread.
struct CallerStream {
  std::function<bool(v1::AttachRequest&)> read;
  std::function<bool(const v1::AttachResponse&)> write;
  std::function<void()> cancel;
};

// The error of a job whose workload has no caller attached. Its code is CANCELLED.
absl::Status NoCallerError();

// A program that is attached, to give one workload's data. Safe from any thread.
class AttachedCaller {
 public:
  AttachedCaller(v1::CallerIntroduction introduction, CallerStream stream)
      : introduction_(std::move(introduction)), stream_(std::move(stream)) {}

  const v1::CallerIntroduction& introduction() const { return introduction_; }
  bool is_attached() const { return is_attached_; }
  // Whether the exchange under way has outlasted its time.
  bool is_overdue() const;

  // Gives `body` the stream, to itself. If `stop` is requested meanwhile, the call ends.
  absl::Status Exchange(const std::stop_token& stop,
                        const std::function<absl::Status(const CallerStream&)>& body);

  // Returns once the stream is out of use for good. If the call has not ended, that may take long.
  void Detach();

 private:
  const v1::CallerIntroduction introduction_;
  Mutex mutex_;
  const CallerStream stream_;  // Used under `mutex_`.
  std::atomic<bool> is_attached_ = true;
  std::atomic<int64_t> deadline_s_ = INT64_MAX;  // On SteadyClock().
};

// All the attached callers. Safe from any thread.
class Callers {
 public:
  // Keeps a caller attached until `has_left` returns true.
  void Serve(v1::CallerIntroduction introduction, const CallerStream& stream,
             const std::function<bool()>& has_left);

  // The workload's caller with this id, or for 0 its newest. Null if there is none.
  std::shared_ptr<AttachedCaller> Find(const std::string& workload_id, int64_t id = 0);

 private:
  Mutex mutex_;
  std::map<int64_t, std::shared_ptr<AttachedCaller>> by_id_ ABSL_GUARDED_BY(mutex_);
  int64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_CALLERS_H_
