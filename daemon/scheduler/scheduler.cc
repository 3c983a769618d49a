#include "daemon/scheduler/scheduler.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "daemon/scheduler/dispatcher.h"
#include "google/protobuf/util/message_differencer.h"

namespace hone {
namespace {

constexpr absl::Duration kHoldAfterCancel = absl::Hours(1);
constexpr absl::Duration kHoldAfterDrift = absl::Minutes(10);
// A size gets its own search once clients have run a selected member there for this long.
constexpr absl::Duration kHotTime = absl::Seconds(20);
constexpr size_t kMostSizesTimed = 4096;
// The first search of a range may take this long at once, since all of its sizes are waiting for
// it.
constexpr absl::Duration kFirstRangeGrant = absl::Seconds(20);
constexpr int kEndedJobsListed = 100;
constexpr const char* kBackgroundIsOff = "background tuning is off";
constexpr const char* kNoCaller = "the program that gives its data is not attached";
constexpr const char* kQueueIsFull = "the background queue is full of jobs with more at stake";

absl::Status StoppingError() {
  return absl::UnavailableError("the daemon is stopping; what was measured is kept");
}

std::string DriftKey(const StudyNeeds& study) { return "drift " + study.study_key; }

}  // namespace

absl::Status Scheduler::Resume() {
  HONE_ASSIGN_OR_RETURN(const int64_t last_id, setup_.jobs.LastId());
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, setup_.jobs.Unfinished());
  for (v1::Job& job : jobs) {
    job.set_state(v1::JOB_STATE_QUEUED);
    const absl::Status status = Restore(job);
    if (status.ok()) continue;
    job.set_state(v1::JOB_STATE_FAILED);
    job.set_detail(absl::StrCat("it could not be resumed: ", status.message()));
    *job.mutable_end_time() = ToProto(absl::Now());
    setup_.jobs.Put(job);
  }
  setup_.jobs.Flush().IgnoreError();  // A full disk must not keep the daemon from answering.
  const MutexLock lock(state_.mutex);
  last_id_ = last_id;
  return absl::OkStatus();
}

absl::Status Scheduler::Restore(const v1::Job& job) {
  if (job.origin() == v1::JOB_ORIGIN_PROFILE) return absl::CancelledError("its caller has gone");
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study, setup_.find_study(job.study()));
  if (study->workload().caller) return absl::CancelledError("its caller has gone");
  if (study->device().name() != job.device_name()) {
    return absl::NotFoundError(job.device_name() + " has gone or has another index");
  }
  const StudyNeeds needs(*study, /*check=*/true, /*search=*/true);
  QueuedJob queued{job, RequestedSearch{job.has_range() ? needs.range_key : study->key()}};
  if (job.origin() != v1::JOB_ORIGIN_REQUEST) {
    if (setup_.background_share <= 0) return absl::CancelledError(kBackgroundIsOff);
    queued.work = BackgroundWork{needs.range_key};
    queued.background()->searches_range = job.has_range();
    if (job.has_options() && !job.has_range())
      queued.background()->searched_study_key = study->key();
    queued.AddNeeds(needs, absl::ZeroDuration());
  }
  const MutexLock lock(state_.mutex);
  Enqueue(state_.CardOf(needs), std::move(queued), /*detach=*/true);
  return absl::OkStatus();
}

v1::Job Scheduler::NewJob(const StudyNeeds& study, v1::JobOrigin origin) {
  v1::Job job;
  job.set_id(++last_id_);
  job.set_origin(origin);
  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_study() = study.selector;
  job.set_workload_name(study.workload_name);
  job.set_device_name(study.device_name);
  *job.mutable_create_time() = ToProto(absl::Now());
  return job;
}

std::shared_ptr<QueuedJob> Scheduler::Enqueue(Card& card, QueuedJob job, bool detach) {
  auto queued = std::make_shared<QueuedJob>(std::move(job));
  queued->shared->Join(detach);
  card.queue.Add(queued);
  setup_.jobs.Put(queued->job);
  if (!card.thread.joinable()) {
    card.thread = std::jthread([this, &card] { Dispatcher(state_, card).Serve(); });
  }
  state_.changed.notify_all();
  return queued;
}

void Scheduler::EnqueueSearch(const StudyNeeds& study, v1::JobOrigin origin) {
  QueuedJob job{NewJob(study, origin), BackgroundWork{study.range_key, study.study_key}};
  *job.job.mutable_options() = BackgroundOptions();
  Enqueue(state_.CardOf(study), std::move(job), /*detach=*/true);
}

absl::StatusOr<JobFollower> Scheduler::Request(const Study& study, const v1::TuneOptions& options,
                                               bool detach, DeviceTask task,
                                               const v1::Range* range) {
  HONE_ASSIGN_OR_RETURN(const JobOptions bounds, ToJobOptions(options));
  const StudyNeeds needs(study, /*check=*/false, /*search=*/true);
  const std::string key = range != nullptr ? needs.range_key : study.key();
  const auto is_on_these_sizes = [&](const v1::Job& other) {
    using google::protobuf::util::MessageDifferencer;
    return range == nullptr || (MessageDifferencer::Equals(other.range(), *range) &&
                                MessageDifferencer::Equals(other.study(), needs.selector));
  };
  const MutexLock lock(state_.mutex);
  if (state_.stopping) return StoppingError();
  Card& card = state_.CardOf(needs);
  state_.EndCancelledJobs(card);
  int ahead = 0;
  for (const std::shared_ptr<QueuedJob>& other : card.queue.jobs()) {
    if (!other->requested() || other->shared->cancelled()) continue;
    JobOptions other_bounds = ToJobOptions(other->job.options()).value_or(JobOptions());
    if (!options.has_seed()) other_bounds.seed = bounds.seed;
    if (!task && std::holds_alternative<RequestedSearch>(other->work) && other->WorksOn(key) &&
        is_on_these_sizes(other->job) && other->job.study().workload() == study.workload().id &&
        other_bounds == bounds && other->shared->Join(detach)) {
      return JobFollower(other->shared, other->job, ahead);
    }
    ++ahead;
  }
  if (card.queue.CountRequested() >= JobQueue::kMostRequested) {
    return absl::ResourceExhaustedError(absl::StrCat(
        study.device().name(), " has ", JobQueue::kMostRequested, " jobs queued, the limit"));
  }
  QueuedJob job{NewJob(needs, task ? v1::JOB_ORIGIN_PROFILE : v1::JOB_ORIGIN_REQUEST),
                RequestedSearch{key}};
  if (range != nullptr) *job.job.mutable_range() = *range;
  if (task) job.work = RequestedTask{study.key(), std::move(task)};
  *job.job.mutable_options() = Describe(bounds);
  const std::shared_ptr<QueuedJob> queued = Enqueue(card, std::move(job), detach);
  return JobFollower(queued->shared, queued->job, ahead);
}

absl::StatusOr<JobFollower> Scheduler::Submit(const Study& study, const v1::TuneOptions& options,
                                              bool detach, const v1::Range* range) {
  HONE_ASSIGN_OR_RETURN(JobFollower follower, Request(study, options, detach, /*task=*/{}, range));
  absl::Status stored = setup_.jobs.Flush();
  if (stored.ok()) return follower;
  Cancel(follower.job().id()).IgnoreError();
  return stored;
}

absl::Status Scheduler::RunTask(const Study& study, DeviceTask task,
                                const std::function<bool()>& caller_left,
                                const v1::TuneOptions& options) {
  HONE_ASSIGN_OR_RETURN(const JobFollower follower,
                        Request(study, options, /*detach=*/false, std::move(task)));
  return follower.AwaitResult(caller_left).status();
}

bool Scheduler::MakeRoom(Card& card, absl::Duration stake) {
  if (card.queue.CountBackground() < JobQueue::kMostBackground) return true;
  const std::shared_ptr<QueuedJob> dropped = card.queue.JobToDrop(stake);
  if (dropped == nullptr) return false;
  state_.EndJob(card, dropped, absl::CancelledError("a job with more at stake took its place"));
  return true;
}

const char* Scheduler::NoteUse(const StudyNeeds& needs, absl::Duration stake) {
  const bool lacks_caller = needs.may_be_tuned && LacksCaller(needs);
  const MutexLock lock(state_.mutex);
  if (stake > absl::ZeroDuration() && !needs.any() && !needs.runs_untuned)
    state_.CardOf(needs).last_tuned_run = SteadyNow();
  if (!needs.may_be_tuned) return nullptr;
  if (lacks_caller) return kNoCaller;
  if (setup_.background_share <= 0 || state_.stopping) return kBackgroundIsOff;
  if (state_.IsHeldOff(needs.study_key))
    return "its last background job failed; see `hone jobs --all`";
  const char* obstacle = nullptr;
  std::optional<StudyNeeds> reduced;
  const bool was_cancelled = state_.IsHeldOff(needs.range_key);
  if (was_cancelled || state_.IsHeldOff(RangeSearchKey(needs.range_key))) {
    reduced.emplace(needs).may_join_range = false;
    reduced->range = false;
    reduced->search = needs.search && !was_cancelled;
    if (needs.search && was_cancelled)
      obstacle = "its background search was cancelled within the last hour";
  }
  const StudyNeeds& allowed = reduced ? *reduced : needs;

  Card* card = nullptr;
  std::shared_ptr<QueuedJob> job;
  for (auto& [index, each] : state_.cards) {
    for (const std::shared_ptr<QueuedJob>& queued : each.queue.jobs()) {
      if (queued->requested() && queued->WorksOn(needs.study_key)) return nullptr;
      if (job != nullptr || queued->requested() || queued->shared->cancelled()) continue;
      if (queued->background()->range_key == needs.range_key)
        std::tie(card, job) = std::pair(&each, queued);
    }
  }
  if (job == nullptr) {
    card = &state_.CardOf(needs);
    if (!allowed.any()) {
      if (!was_cancelled && HasBecomeHot(needs, stake) && MakeRoom(*card, kHotTime)) {
        EnqueueSearch(needs, v1::JOB_ORIGIN_MISS);
      }
      return obstacle;
    }
    if (!MakeRoom(*card, stake)) return kQueueIsFull;
    job = Enqueue(*card, {NewJob(needs, v1::JOB_ORIGIN_MISS), BackgroundWork{needs.range_key}},
                  /*detach=*/true);
  }
  const bool had_check = job->has_check();
  const bool searched_range = job->background()->searches_range;
  job->AddNeeds(allowed, stake);
  const bool begins_range = job->background()->searches_range && !searched_range;
  if (setup_.share_follows_stake && (allowed.any() || (searched_range && !job->can_wait()))) {
    card->granted += stake * needs.tuning_rate;
    if (begins_range && !needs.is_selected) card->granted += kFirstRangeGrant;
  }
  if (begins_range || (!had_check && job->has_check())) state_.changed.notify_all();
  return obstacle;
}

bool Scheduler::HasBecomeHot(const StudyNeeds& study, absl::Duration stake) {
  if (!study.is_selected) return false;
  if (selected_time_.size() >= kMostSizesTimed) {
    std::erase_if(selected_time_, [](const auto& entry) { return entry.second < kHotTime / 10; });
    if (selected_time_.size() >= kMostSizesTimed / 2) selected_time_.clear();
  }
  if ((selected_time_[study.study_key] += stake) < kHotTime) return false;
  selected_time_.erase(study.study_key);
  return true;
}

const char* Scheduler::ContinueSearch(const StudyNeeds& study, absl::Duration stake) {
  if (LacksCaller(study)) return kNoCaller;
  const MutexLock lock(state_.mutex);
  if (setup_.background_share <= 0 || state_.stopping) return kBackgroundIsOff;
  if (state_.IsHeldOff(study.study_key) || state_.IsHeldOff(study.range_key)) {
    return "its last background job failed or was cancelled; see `hone jobs --all`";
  }
  Card& card = state_.CardOf(study);
  if (card.queue.WorksOn(study.study_key)) return nullptr;
  if (!MakeRoom(card, stake)) return kQueueIsFull;
  EnqueueSearch(study, v1::JOB_ORIGIN_MISS);
  return nullptr;
}

bool Scheduler::MayRetune(const StudyNeeds& study) {
  if (LacksCaller(study)) return false;
  const MutexLock lock(state_.mutex);
  const Card& card = state_.CardOf(study);
  return setup_.background_share > 0 && !state_.IsHeldOff(DriftKey(study)) &&
         !state_.IsHeldOff(study.range_key) && (!card.running || card.paused) &&
         !card.queue.WorksOn(study.study_key);
}

void Scheduler::Retune(const StudyNeeds& study) {
  MutexLock lock(state_.mutex);
  if (state_.stopping || state_.IsHeldOff(DriftKey(study)) ||
      !MakeRoom(state_.CardOf(study), absl::InfiniteDuration())) {
    return;
  }
  state_.HoldOff(DriftKey(study), kHoldAfterDrift);
  EnqueueSearch(study, v1::JOB_ORIGIN_DRIFT);
  lock.unlock();
  Log(Severity::kInfo, "drift", {{"workload", study.workload_name}, {"study", study.study_key}});
}

absl::StatusOr<std::vector<v1::Job>> Scheduler::List(bool with_ended) {
  std::vector<v1::Job> jobs;
  MutexLock lock(state_.mutex);
  for (auto& [index, card] : state_.cards) {
    state_.EndCancelledJobs(card);
    for (const auto& queued : card.queue.Ranked()) jobs.push_back(queued->Describe());
  }
  lock.unlock();
  if (!with_ended) return jobs;
  setup_.jobs.Flush().IgnoreError();
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Job> ended, setup_.jobs.Ended(kEndedJobsListed));
  std::erase_if(jobs, [&](const v1::Job& job) {
    return std::ranges::count(ended, job.id(), &v1::Job::id) > 0;  // The job has just ended.
  });
  jobs.insert(jobs.end(), ended.begin(), ended.end());
  return jobs;
}

absl::StatusOr<v1::Job> Scheduler::Cancel(int64_t id) {
  MutexLock lock(state_.mutex);
  std::shared_ptr<QueuedJob> found;
  for (auto& [index, card] : state_.cards) {
    for (const std::shared_ptr<QueuedJob>& queued : card.queue.jobs()) {
      if (queued->job.id() == id) found = queued;
    }
    if (found == nullptr) continue;
    if (!found->requested()) state_.HoldOff(found->background()->range_key, kHoldAfterCancel);
    found->shared->Cancel();
    state_.EndCancelledJobs(card);
    state_.changed.notify_all();
    break;
  }
  while (found && !found->job.has_end_time() && !state_.stopping) state_.changed.wait(lock);
  if (state_.stopping) return StoppingError();
  lock.unlock();
  setup_.jobs.Flush().IgnoreError();
  if (found == nullptr) return setup_.jobs.Find(id);
  return found->job;
}

void Scheduler::Shutdown() {
  MutexLock lock(state_.mutex);
  for (auto& [index, card] : state_.cards) state_.EndCancelledJobs(card);
  state_.stopping = true;
  std::vector<std::jthread> threads;
  for (auto& [index, card] : state_.cards) {
    for (const std::shared_ptr<QueuedJob>& queued : card.queue.jobs()) queued->shared->Cancel();
    threads.push_back(std::move(card.thread));
  }
  state_.changed.notify_all();
  lock.unlock();
  threads.clear();  // Joins them.
  lock.lock();
  for (auto& [index, card] : state_.cards) {
    for (const std::shared_ptr<QueuedJob>& queued : std::vector(card.queue.jobs())) {
      if (!queued->shared->detached()) state_.EndJob(card, queued, StoppingError());
      queued->shared->Finish(StoppingError());
    }
  }
  lock.unlock();
  setup_.jobs.Flush().IgnoreError();
}

}  // namespace hone
