#ifndef HONE_DAEMON_SCHEDULER_DISPATCHER_H_
#define HONE_DAEMON_SCHEDULER_DISPATCHER_H_

#include <functional>
#include <memory>

#include "daemon/scheduler/allowance.h"
#include "daemon/scheduler/peers.h"
#include "daemon/scheduler/scheduled_device.h"
#include "daemon/scheduler/scheduler_state.h"
#include "daemon/store/explanations.h"
#include "daemon/store/results.h"
#include "daemon/tuning/options.h"

namespace hone {

// What jobs run with. The functions are called from any thread.
struct SchedulerSetup {
  std::function<absl::StatusOr<std::shared_ptr<const Study>>(const v1::StudySelector&)> find_study;
  std::function<std::unique_ptr<DeviceProvider>(const v1::Device&)> make_provider;
  // Of each device's time. With 0, nothing runs in the background.
  double background_share = 0.04;
  // A device that has had no work, or has been shared, for this long has its memory freed.
  absl::Duration idle_time = absl::Seconds(30);
  // Set in a fleet.
  std::function<std::unique_ptr<Peers>(const Study&)> join_peers;
};

// The bounds of a background search's first turn.
v1::TuneOptions BackgroundOptions();

// Runs one lane's jobs, a turn at a time, on the calling thread.
class Dispatcher {
 public:
  // The references must outlive it.
  Dispatcher(SchedulerState& state, DeviceQueue& lane, ResultStore& results,
             ExplanationStore& explanations, const SchedulerSetup& setup)
      : state_(state),
        lane_(lane),
        results_(results),
        explanations_(explanations),
        setup_(setup),
        allowance_(setup.background_share, SteadyNow()) {}

  // Returns once the state is stopping.
  void Serve();

 private:
  using Result = absl::StatusOr<v1::TuneResult>;

  // These two are called with the state locked.
  std::optional<JobTurn> AwaitTurn(std::unique_lock<std::mutex>& lock);
  void Settle(const JobTurn& turn, Result result);

  Result Run(const JobTurn& turn);
  // A turn that does not search: a check or an errand. `peers` may be null.
  Result Attend(const JobTurn& turn, const Study& study, const JobOptions& options, Device& device,
                Peers* peers);
  Result Search(const JobTurn& turn, const Study& study, const JobOptions& options, Device& device,
                Peers* peers);
  // Binds the job to the study that it will search, and gives what is left of its bounds.
  absl::StatusOr<JobOptions> Bounds(const JobTurn& turn);
  // Adds a turn's work to its job's totals and to the device's, and gives the job's.
  v1::DeviceStats Account(const JobTurn& turn, const Study& study, const v1::DeviceStats& work);
  void Spend(absl::Duration taken);
  // Returns when a background turn may use the device, or with why it must end.
  absl::Status AwaitTurn(const JobTurn& turn, absl::Duration taken);

  SchedulerState& state_;
  DeviceQueue& lane_;
  ResultStore& results_;
  ExplanationStore& explanations_;
  const SchedulerSetup& setup_;
  Allowance allowance_;
  absl::Time next_turn_;
  bool must_release_ = false;
  std::unique_ptr<DeviceProvider> provider_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_DISPATCHER_H_
