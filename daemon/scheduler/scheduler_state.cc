#include "daemon/scheduler/scheduler_state.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"

namespace hone {

Card& SchedulerState::CardOf(const StudyNeeds& study) {
  for (auto& [index, card] : cards) {
    if (!card.pci_address.empty() && card.pci_address == study.pci_address) return card;
  }
  Card& card = cards[study.device_index];
  card.pci_address = study.pci_address;
  return card;
}

void SchedulerState::EndJob(Card& card, const std::shared_ptr<QueuedJob>& queued,
                            absl::StatusOr<v1::TuneResult> result) {
  v1::Job& job = queued->job;
  job.set_state(v1::JOB_STATE_DONE);
  if (!result.ok()) {
    const bool cancelled = absl::IsCancelled(result.status()) || stopping;
    job.set_state(cancelled ? v1::JOB_STATE_CANCELLED : v1::JOB_STATE_FAILED);
    job.set_detail(std::string(result.status().message()));
  }
  *job.mutable_end_time() = ToProto(absl::Now());
  setup.jobs.Put(job);
  queued->shared->Finish(std::move(result));
  card.queue.Remove(*queued);
  changed.notify_all();
}

void SchedulerState::EndCancelledJobs(Card& card) {
  for (const std::shared_ptr<QueuedJob>& queued : std::vector(card.queue.jobs())) {
    if (queued->shared->cancelled() && queued->job.state() != v1::JOB_STATE_RUNNING && !stopping) {
      EndJob(card, queued, absl::CancelledError("the job was cancelled"));
    }
  }
}

void SchedulerState::HoldOff(const std::string& key, absl::Duration time) {
  const absl::Time now = SteadyNow();
  std::erase_if(held_off_until, [&](const auto& entry) { return entry.second < now; });
  held_off_until[key] = now + time;
}

bool SchedulerState::IsHeldOff(const std::string& key) const {
  const auto found = held_off_until.find(key);
  return found != held_off_until.end() && found->second > SteadyNow();
}

bool SchedulerState::IsStudyRunning(const std::string& study_key) const {
  return std::ranges::any_of(cards, [&](const auto& entry) {
    return entry.second.running && entry.second.running->study_key == study_key;
  });
}

bool SchedulerState::MustYield(const Card& card) const {
  if (card.queue.Preempts(*card.running)) return true;
  for (const auto& [index, other] : cards) {
    for (const std::shared_ptr<QueuedJob>& queued : other.queue.jobs()) {
      if (!other.running && queued->requested() && queued->WorksOn(card.running->study_key)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace hone
