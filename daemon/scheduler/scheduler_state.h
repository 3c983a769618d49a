#ifndef HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "daemon/scheduler/job_queue.h"
#include "daemon/store/jobs.h"

namespace hone {

// The time on a clock that setting the date does not move.
absl::Time SteadyNow();

// One device's part of the state.
struct DeviceQueue {
  JobQueue queue;
  std::optional<JobTurn> running;
  bool paused = false;  // Whether the running turn is waiting for its turn.
};

// What the scheduler's callers and its devices' threads share. `mutex` guards all of it, and is
// never held while waiting for the database or a device.
struct SchedulerState {
  explicit SchedulerState(JobStore& store) : store(store) {}

  // Records the job's result, tells its followers, and takes it off the lane.
  void End(DeviceQueue& lane, const std::shared_ptr<QueuedJob>& queued,
           absl::StatusOr<v1::TuneResult> result);
  // Ends the cancelled jobs that are not running.
  void Reap(DeviceQueue& lane);

  // Keeps background work off a study or a bucket for a while.
  void Rest(const std::string& key, absl::Duration time);
  bool IsResting(const std::string& key) const;

  // Whether another device is at work on the turn's study. Two of one model share their studies.
  bool IsTaken(const DeviceQueue& lane, const JobTurn& turn) const;
  // Whether a requested job waits for the device or the study that this lane's turn holds.
  bool MustYield(const DeviceQueue& lane) const;

  JobStore& store;
  std::mutex mutex;
  std::condition_variable changed;
  std::map<int, DeviceQueue> lanes;  // By the device's index.
  bool stopping = false;
  std::map<std::string, absl::Time> resting_until;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_
