#ifndef HONE_DAEMON_SCHEDULER_DISPATCHER_H_
#define HONE_DAEMON_SCHEDULER_DISPATCHER_H_

#include "daemon/scheduler/allowance.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone {

// Returns the bounds of a background search's first turn.
v1::TuneOptions BackgroundOptions();

// Runs one card's jobs, a turn at a time. It is made, used and destroyed on the card's thread.
class Dispatcher {
 public:
  // The arguments must outlive this object.
  Dispatcher(SchedulerState& state, Card& card) : state_(state), card_(card) {}

  // Returns once the scheduler is stopping.
  void Serve();

 private:
  using Result = absl::StatusOr<v1::TuneResult>;

  // Waits for a turn that may run, and marks it as running. Returns nothing on stopping.
  std::optional<JobTurn> BeginTurn();
  Result Run(const JobTurn& turn);
  // Ends the turn's job too, unless it is a background job with work left.
  void EndTurn(const JobTurn& turn, Result result);

  // Returns what is left of the job's bounds. A first search also fixes the study to search here.
  absl::StatusOr<JobOptions> OptionsFor(const JobTurn& turn);
  // Does the turn's task, check or search. `peers` may be null.
  Result DoWork(const JobTurn& turn, const Study& study, const JobOptions& options,
                JobDevice& device, Peers* peers);
  // Adds a turn's work to its job's totals and to the device's, and returns the job's.
  v1::DeviceStats AddToTotals(const JobTurn& turn, const Study& study, const v1::DeviceStats& work);
  void SpendAllowance(absl::Duration taken);
  // Returns when a background turn may use the card again, or fails if the turn must end.
  absl::Status AwaitPermission(const JobTurn& turn, absl::Duration taken);

  SchedulerState& state_;
  const SchedulerSetup& setup_ = state_.setup;
  Card& card_ ABSL_GUARDED_BY(state_.mutex);
  Allowance allowance_{setup_.background_share, SteadyNow()};
  absl::Time paused_until_;
  bool must_release_ = false;
  // Only one of the card's devices is open at a time.
  std::unique_ptr<DeviceProvider> provider_;
  int provided_device_index_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_DISPATCHER_H_
