#include "daemon/scheduler/job_queue.h"

#include <algorithm>
#include <tuple>

#include "core/base/durations.h"

namespace hone {
namespace {

using Wish = QueuedJob::Wish;

// The wish with the most at stake among those that have this need, or null.
const Wish* Strongest(const std::vector<Wish>& wishes, bool Demand::* need) {
  const Wish* strongest = nullptr;
  for (const Wish& wish : wishes) {
    if (wish.demand.*need && (strongest == nullptr || wish.stake > strongest->stake)) {
      strongest = &wish;
    }
  }
  return strongest;
}

bool IsRunning(const QueuedJob& queued) { return queued.job.state() == v1::JOB_STATE_RUNNING; }

}  // namespace

bool QueuedJob::has_check() const { return Strongest(wishes, &Demand::needs_check) != nullptr; }

bool QueuedJob::has_search() const {
  return search_key || Strongest(wishes, &Demand::needs_search) != nullptr;
}

void QueuedJob::Want(const Demand& demand, absl::Duration more) {
  stake += more;
  if (!demand.needs_check && (!demand.needs_search || search_key)) return;
  for (Wish& wish : wishes) {
    if (wish.demand.study_key != demand.study_key) continue;
    wish.demand.needs_check = demand.needs_check;
    wish.demand.needs_search = demand.needs_search;
    wish.stake += more;
    return;
  }
  if (wishes.size() < kMostWishes) return wishes.push_back({demand, more});
  // One that only needs a search is of no use beside a full list that needs checks.
  Wish& weakest = *std::ranges::min_element(
      wishes, {}, [](const Wish& wish) { return std::pair(wish.demand.needs_check, wish.stake); });
  if (std::pair(weakest.demand.needs_check, weakest.stake) < std::pair(demand.needs_check, more)) {
    weakest = {demand, more};
  }
}

void QueuedJob::Forget(const std::string& study_key) {
  std::erase_if(wishes, [&](const Wish& wish) { return wish.demand.study_key == study_key; });
  if (search_key == study_key) search_key.reset();
}

v1::Job QueuedJob::Describe() const {
  v1::Job described = job;
  if (requested()) return described;
  *described.mutable_time_at_stake() = ToProto(stake);
  described.set_pending_check_count(static_cast<int32_t>(
      std::ranges::count_if(wishes, [](const Wish& wish) { return wish.demand.needs_check; })));
  return described;
}

void JobQueue::Remove(const QueuedJob& queued) {
  std::erase_if(jobs_, [&](const auto& other) { return other.get() == &queued; });
  if (std::ranges::none_of(jobs_, &QueuedJob::has_search)) checks_in_a_row_ = 0;
}

int JobQueue::CountRequested() const {
  return static_cast<int>(std::ranges::count_if(jobs_, &QueuedJob::requested));
}

std::vector<std::shared_ptr<QueuedJob>> JobQueue::Ranked() const {
  const bool checks_first = checks_in_a_row_ < kMostChecksInARow;
  std::vector<std::shared_ptr<QueuedJob>> ranked = jobs_;
  std::ranges::stable_sort(ranked, std::greater(), [&](const auto& queued) {
    return std::tuple(IsRunning(*queued), queued->requested(),
                      checks_first ? queued->has_check() : queued->has_search(), queued->stake);
  });
  return ranked;
}

std::shared_ptr<QueuedJob> JobQueue::Weakest(absl::Duration stake) const {
  // A job that has begun its search goes last, since nothing would ask for the rest of it.
  const auto worth = [](const QueuedJob& queued) {
    return std::pair(queued.search_key.has_value(), queued.stake);
  };
  std::shared_ptr<QueuedJob> weakest;
  for (const std::shared_ptr<QueuedJob>& queued : jobs_) {
    if (queued->requested() || IsRunning(*queued) || queued->stake >= stake) continue;
    if (weakest == nullptr || worth(*queued) < worth(*weakest)) weakest = queued;
  }
  return weakest;
}

JobTurn JobQueue::Next() const {
  const std::shared_ptr<QueuedJob> queued = Ranked().front();
  const Wish* check = Strongest(queued->wishes, &Demand::needs_check);
  if (check != nullptr && (checks_in_a_row_ < kMostChecksInARow || !queued->has_search())) {
    return {queued, JobTurn::Kind::kCheck, check->demand.study, check->demand.study_key};
  }
  if (queued->search_key) {
    return {queued, JobTurn::Kind::kSearch, queued->job.study(), *queued->search_key};
  }
  const Demand& demand = Strongest(queued->wishes, &Demand::needs_search)->demand;
  return {queued, JobTurn::Kind::kFirstSearch, demand.study, demand.study_key};
}

bool JobQueue::Preempts(const JobTurn& running) const {
  if (running.queued->requested()) return false;
  const bool yields_to_checks =
      running.kind != JobTurn::Kind::kCheck && checks_in_a_row_ < kMostChecksInARow;
  return std::ranges::any_of(jobs_, [&](const auto& queued) {
    return queued->requested() || (yields_to_checks && queued->has_check());
  });
}

void JobQueue::Completed(const JobTurn& turn) {
  QueuedJob& queued = *turn.queued;
  const bool was_check = turn.kind == JobTurn::Kind::kCheck;
  checks_in_a_row_ =
      was_check && std::ranges::any_of(jobs_, &QueuedJob::has_search) ? checks_in_a_row_ + 1 : 0;
  if (!was_check) queued.stake = absl::ZeroDuration();
  for (Wish& wish : queued.wishes) {
    if (!was_check) wish.demand.needs_search = false;  // Queries ask again if they still need one.
    if (wish.demand.study_key == turn.study_key) wish.demand.needs_check = false;
  }
  std::erase_if(queued.wishes, [](const Wish& wish) {
    return !wish.demand.needs_check && !wish.demand.needs_search;
  });
}

}  // namespace hone
