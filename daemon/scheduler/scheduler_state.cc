#include "daemon/scheduler/scheduler_state.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/steady_clock.h"

namespace hone {

absl::Time SteadyNow() { return absl::UnixEpoch() + SteadyClock(); }

void SchedulerState::End(DeviceQueue& lane, const std::shared_ptr<QueuedJob>& queued,
                         absl::StatusOr<v1::TuneResult> result) {
  v1::Job& job = queued->job;
  job.set_state(v1::JOB_STATE_DONE);
  if (!result.ok()) {
    const bool cancelled = absl::IsCancelled(result.status()) || stopping;
    job.set_state(cancelled ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_FAILED);
    job.set_detail(std::string(result.status().message()));
  }
  *job.mutable_end_time() = ToProto(absl::Now());
  store.Put(job);
  queued->shared->Finish(std::move(result));
  lane.queue.Remove(*queued);
  changed.notify_all();
}

void SchedulerState::Reap(DeviceQueue& lane) {
  for (const std::shared_ptr<QueuedJob>& queued : std::vector(lane.queue.jobs())) {
    if (queued->shared->cancelled() && queued->job.state() != v1::JOB_STATE_RUNNING && !stopping) {
      End(lane, queued, absl::CancelledError("the job was cancelled"));
    }
  }
}

void SchedulerState::Rest(const std::string& key, absl::Duration time) {
  const absl::Time now = SteadyNow();
  std::erase_if(resting_until, [&](const auto& entry) { return entry.second < now; });
  resting_until[key] = now + time;
}

bool SchedulerState::IsResting(const std::string& key) const {
  const auto found = resting_until.find(key);
  return found != resting_until.end() && found->second > SteadyNow();
}

bool SchedulerState::IsTaken(const DeviceQueue& lane, const JobTurn& turn) const {
  return std::ranges::any_of(lanes, [&](const auto& entry) {
    const DeviceQueue& other = entry.second;
    return &other != &lane && other.running && other.running->study_key == turn.study_key;
  });
}

bool SchedulerState::MustYield(const DeviceQueue& lane) const {
  if (lane.queue.Preempts(*lane.running)) return true;
  for (const auto& [index, other] : lanes) {
    for (const std::shared_ptr<QueuedJob>& queued : other.queue.jobs()) {
      if (queued->requested() && queued->search_key == lane.running->study_key && !other.running) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace hone
