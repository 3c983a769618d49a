#ifndef HONE_DAEMON_SCHEDULER_WAITING_CLIENTS_H_
#define HONE_DAEMON_SCHEDULER_WAITING_CLIENTS_H_

#include <vector>

#include "daemon/range/range_job.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone {

// The studies that wait in a background job, as its search of their range sees them.
class WaitingClients : public RangeClients {
 public:
  // The references must outlive this object.
  WaitingClients(SchedulerState& state, QueuedJob& queued, JobTag job)
      : state_(state), work_(*queued.background()), job_(job) {}

  std::vector<WeightedSizes> Sizes() override;
  Check TakeCheck(bool is_training) override;
  void NoteServed() override;

 private:
  absl::Status RunCheck(const StudyNeeds& needs, JobDevice& device);

  SchedulerState& state_;
  BackgroundWork& work_ ABSL_GUARDED_BY(state_.mutex);
  const JobTag job_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_WAITING_CLIENTS_H_
