#include "daemon/scheduler/job_queue.h"

#include <algorithm>
#include <tuple>

#include "core/base/durations.h"

namespace hone {
namespace {

using WaitingStudy = BackgroundWork::WaitingStudy;

bool IsRunning(const QueuedJob& queued) { return queued.job.state() == v1::JOB_STATE_RUNNING; }

}  // namespace

const WaitingStudy* BackgroundWork::MostAtStake(bool StudyNeeds::* need) const {
  const WaitingStudy* most = nullptr;
  for (const WaitingStudy& study : waiting) {
    if (study.needs.*need && (most == nullptr || study.stake > most->stake)) most = &study;
  }
  return most;
}

bool QueuedJob::has_check() const {
  return !requested() && !background()->searches_range &&
         background()->MostAtStake(&StudyNeeds::check) != nullptr;
}

bool QueuedJob::has_search() const {
  return requested() || background()->searched_study_key || background()->searches_range ||
         background()->MostAtStake(&StudyNeeds::search) != nullptr;
}

bool QueuedJob::can_wait() const {
  return !requested() && background()->has_served_range &&
         background()->MostAtStake(&StudyNeeds::check) == nullptr;
}

bool QueuedJob::blocks_clients() const {
  return !requested() && std::ranges::any_of(background()->waiting, [](const WaitingStudy& study) {
    return study.needs.check && study.needs.blocks_clients;
  });
}

bool QueuedJob::WorksOn(const std::string& study_key) const {
  if (const auto* search = std::get_if<RequestedSearch>(&work))
    return search->study_key == study_key;
  if (const auto* task = std::get_if<RequestedTask>(&work)) return task->study_key == study_key;
  return background()->searched_study_key == study_key;
}

void QueuedJob::AddNeeds(const StudyNeeds& needs, absl::Duration added_stake) {
  BackgroundWork& work = *background();
  work.stake += added_stake;
  WaitingStudy added{needs, added_stake};
  added.needs.search = needs.search && work.searched_study_key != needs.study_key;
  if (!added.needs.any() && !work.searches_range) return;
  // The query may name another card of the same model, which this job must not use.
  added.needs.selector.set_device(job.study().device());
  const auto known = std::ranges::find_if(work.waiting, [&](const WaitingStudy& study) {
    return study.needs.study_key == needs.study_key;
  });
  if (known != work.waiting.end()) {
    known->needs = std::move(added.needs);
    known->stake += added_stake;
  } else if (work.waiting.size() < BackgroundWork::kMostWaitingStudies) {
    work.waiting.push_back(std::move(added));
  } else {
    const auto rank = [](const WaitingStudy& each) {
      return std::tuple(each.is_in_search, each.needs.check, each.stake);
    };
    WaitingStudy& least = *std::ranges::min_element(work.waiting, {}, rank);
    if (rank(least) < rank(added)) least = std::move(added);
  }
  if (work.searches_range || !needs.may_join_range) return;
  const auto lacks_member = [](const WaitingStudy& study) { return !study.needs.is_selected; };
  work.searches_range = needs.range || std::ranges::count_if(work.waiting, lacks_member) >=
                                           BackgroundWork::kLeastSizesOfARange;
  if (work.searches_range) work.searched_study_key.reset();
}

v1::Job QueuedJob::Describe() const {
  v1::Job described = job;
  if (requested()) return described;
  *described.mutable_time_at_stake() = ToProto(stake());
  described.set_pending_check_count(static_cast<int32_t>(std::ranges::count_if(
      background()->waiting, [](const WaitingStudy& study) { return study.needs.check; })));
  return described;
}

void JobQueue::Remove(const QueuedJob& queued) {
  std::erase_if(jobs_, [&](const auto& other) { return other.get() == &queued; });
  if (std::ranges::none_of(jobs_, &QueuedJob::has_search)) checks_in_a_row_ = 0;
}

int JobQueue::CountRequested() const {
  return static_cast<int>(std::ranges::count_if(jobs_, &QueuedJob::requested));
}

bool JobQueue::WorksOn(const std::string& study_key) const {
  return std::ranges::any_of(jobs_, [&](const auto& queued) { return queued->WorksOn(study_key); });
}

std::vector<std::shared_ptr<QueuedJob>> JobQueue::Ranked() const {
  const bool checks_first = checks_in_a_row_ < kMostChecksInARow;
  std::vector<std::shared_ptr<QueuedJob>> ranked = jobs_;
  std::ranges::stable_sort(ranked, std::greater(), [&](const auto& queued) {
    return std::tuple(IsRunning(*queued), queued->requested(), !queued->can_wait(),
                      checks_first ? queued->has_check() : queued->has_search(), queued->stake());
  });
  return ranked;
}

std::shared_ptr<QueuedJob> JobQueue::JobToDrop(absl::Duration stake) const {
  // A job that has begun its search is dropped last, since no query would ask for the rest of it.
  const auto rank = [](const QueuedJob& queued) {
    return std::pair(queued.background()->searched_study_key || queued.background()->searches_range,
                     queued.stake());
  };
  std::shared_ptr<QueuedJob> least;
  for (const std::shared_ptr<QueuedJob>& queued : jobs_) {
    if (queued->requested() || IsRunning(*queued) || queued->stake() >= stake) continue;
    if (least == nullptr || rank(*queued) < rank(*least)) least = queued;
  }
  return least;
}

JobTurn JobQueue::NextTurn() const {
  using enum JobTurn::Kind;
  const std::shared_ptr<QueuedJob> queued = Ranked().front();
  if (const auto* search = std::get_if<RequestedSearch>(&queued->work)) {
    return {queued, kRequestedSearch, queued->job.study(), search->study_key};
  }
  if (const auto* task = std::get_if<RequestedTask>(&queued->work)) {
    return {queued, kRequestedTask, queued->job.study(), task->study_key};
  }
  const BackgroundWork& work = *queued->background();
  if (work.searches_range) return {queued, kRangeSearch, queued->job.study(), work.range_key};
  const WaitingStudy* check = work.MostAtStake(&StudyNeeds::check);
  if (check != nullptr && (checks_in_a_row_ < kMostChecksInARow || !queued->has_search())) {
    return {queued, kCheck, check->needs.selector, check->needs.study_key};
  }
  if (work.searched_study_key) {
    return {queued, kLaterSearch, queued->job.study(), *work.searched_study_key};
  }
  const StudyNeeds& needs = work.MostAtStake(&StudyNeeds::search)->needs;
  return {queued, kFirstSearch, needs.selector, needs.study_key};
}

bool JobQueue::Preempts(const JobTurn& running) const {
  // The search of a range takes over the work at each of its sizes.
  if (running.kind != JobTurn::Kind::kRangeSearch && running.queued->background()->searches_range &&
      !(running.kind == JobTurn::Kind::kCheck && running.queued->blocks_clients())) {
    return true;
  }
  const bool yields_to_checks =
      running.kind != JobTurn::Kind::kCheck && checks_in_a_row_ < kMostChecksInARow;
  return std::ranges::any_of(jobs_, [&](const auto& queued) {
    return queued->requested() || (yields_to_checks && queued->has_check()) ||
           (running.queued->can_wait() && !queued->can_wait());
  });
}

void JobQueue::NoteCompleted(const JobTurn& turn) {
  BackgroundWork& work = *turn.queued->background();
  const bool was_check = turn.kind == JobTurn::Kind::kCheck;
  checks_in_a_row_ =
      was_check && std::ranges::any_of(jobs_, &QueuedJob::has_search) ? checks_in_a_row_ + 1 : 0;
  if (!was_check) work.stake = absl::ZeroDuration();
  for (WaitingStudy& study : work.waiting) {
    if (study.needs.study_key != turn.study_key) continue;
    study.needs.check = false;
    if (!was_check) study.needs.search = false;
  }
}

void BackgroundWork::DropMetNeeds() {
  if (searches_range) return;
  for (WaitingStudy& study : waiting) study.needs.range = false;
  std::erase_if(waiting, [](const WaitingStudy& study) { return !study.needs.any(); });
}

}  // namespace hone
