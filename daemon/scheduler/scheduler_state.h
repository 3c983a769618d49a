#ifndef HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_

#include <map>
#include <thread>

#include "core/base/steady_clock.h"
#include "daemon/scheduler/device_provider.h"
#include "daemon/scheduler/job_queue.h"
#include "daemon/scheduler/peers.h"
#include "daemon/store/explanations.h"
#include "daemon/store/jobs.h"
#include "daemon/store/results.h"

namespace hone {

// Returns the time on a clock that does not jump when the system's date is set.
inline absl::Time SteadyNow() { return absl::UnixEpoch() + SteadyClock(); }

// What jobs run with. The stores must outlive the scheduler. The functions are called from any
// thread.
struct SchedulerSetup {
  JobStore& jobs;
  ResultStore& results;
  ExplanationStore& explanations;
  std::function<absl::StatusOr<std::shared_ptr<const Study>>(const v1::StudySelector&)> find_study;
  std::function<std::unique_ptr<DeviceProvider>(const v1::Device&)> make_provider;
  // The part of each card's time that background jobs may take. With 0, there are none.
  double background_share = 0.04;
  // Whether they may take more while clients run plans that tuning is likely to speed up.
  bool share_follows_stake = false;
  // A card's memory is freed after this long without work, or of pausing for another process.
  absl::Duration idle_time = absl::Seconds(30);
  std::function<std::unique_ptr<Peers>(const Study&)> join_peers;  // Set only in a fleet.
  // Whether a program is attached for the workload with this id.
  std::function<bool(const std::string&)> has_caller = [](const std::string&) { return false; };
};

inline constexpr absl::Duration kHoldAfterFailure = absl::Minutes(10);

// The key under which searches of the range with `range_key` are held off.
inline std::string RangeSearchKey(const std::string& range_key) { return "range " + range_key; }

// One physical device, which runs one job at a time. Devices that have the same PCI address, such
// as one GPU under two platforms, are one card. A device without an address is a card by itself.
struct Card {
  std::string pci_address;
  JobQueue queue;
  std::optional<JobTurn> running;
  bool paused = false;     // Whether the running turn is waiting for permission to go on.
  absl::Duration granted;  // The time beyond its share that the Dispatcher has yet to be told of.
  absl::Time last_tuned_run;  // When a client last reported runs of a plan that needs no work.
  std::jthread thread;        // Runs the card's Dispatcher, from its first job on.
};

// What the scheduler's callers and the cards' threads share. `mutex` also guards the cards and
// their jobs, and is never held while waiting for the database or a device.
struct SchedulerState {
  // Returns the card that has the study's device.
  Card& CardOf(const StudyNeeds& study) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  // Records the job's result, tells its followers, and takes the job off the card's queue.
  void EndJob(Card& card, const std::shared_ptr<QueuedJob>& queued,
              absl::StatusOr<v1::TuneResult> result) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  // Ends the card's cancelled jobs that are not running.
  void EndCancelledJobs(Card& card) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  // Keeps background work off the study or the range with this key for a while.
  void HoldOff(const std::string& key, absl::Duration time) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  bool IsHeldOff(const std::string& key) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  // Whether any card is working on the study. Cards of one model share their studies.
  bool IsStudyRunning(const std::string& study_key) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);
  // Whether the card's running background turn must end, because other work needs its card or its
  // study.
  bool MustYield(const Card& card) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  const SchedulerSetup setup;
  Mutex mutex;
  std::condition_variable changed;
  std::map<int, Card> cards ABSL_GUARDED_BY(mutex);  // By the index of a device on each.
  bool stopping ABSL_GUARDED_BY(mutex) = false;
  std::map<std::string, absl::Time> held_off_until ABSL_GUARDED_BY(mutex);
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULER_STATE_H_
