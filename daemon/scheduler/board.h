#ifndef HONE_DAEMON_SCHEDULER_BOARD_H_
#define HONE_DAEMON_SCHEDULER_BOARD_H_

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

// One device's part of the board.
struct Lane {
  JobQueue queue;
  std::optional<Stint> running;
  bool paused = false;  // Whether the running stint is waiting for its turn.
};

// What the scheduler's callers and its devices' threads share. `mutex` guards all of it, and is
// never held while waiting for the database or a device.
struct Board {
  explicit Board(JobStore& store) : store(store) {}

  // Records the job's result, tells its followers, and takes it off the lane.
  void End(Lane& lane, const std::shared_ptr<QueuedJob>& queued,
           absl::StatusOr<v1::TuneResult> result);
  // Ends the cancelled jobs that are not running.
  void Reap(Lane& lane);

  // Keeps background work off a study or a bucket for a while.
  void Rest(const std::string& key, absl::Duration time);
  bool IsResting(const std::string& key) const;

  // Whether another device is at work on the stint's study. Two of one model share their studies.
  bool IsTaken(const Lane& lane, const Stint& stint) const;
  // Whether a requested job waits for the device or the study that this lane's stint holds.
  bool MustYield(const Lane& lane) const;

  JobStore& store;
  std::mutex mutex;
  std::condition_variable changed;
  std::map<int, Lane> lanes;  // By the device's index.
  bool stopping = false;
  std::map<std::string, absl::Time> resting_until;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_BOARD_H_
