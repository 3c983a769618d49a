#include "daemon/scheduler/scheduler.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr absl::Duration kRestAfterCancel = absl::Hours(1);
constexpr absl::Duration kRestAfterDrift = absl::Minutes(10);
constexpr int kEndedJobsListed = 100;

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping; what was measured is kept");
}

std::string DriftKey(const Demand& demand) { return "drift " + demand.study_key; }

}  // namespace

absl::Status Scheduler::Resume() {
  HONE_ASSIGN_OR_RETURN(last_id_, state_.store.LastId());
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, state_.store.Unfinished());
  for (v1::Job& job : jobs) {
    const absl::Status status = Restore(job);
    if (status.ok()) continue;
    job.set_state(v1::JOB_STATE_FAILED);
    job.set_detail(absl::StrCat("it could not be resumed: ", status.message()));
    *job.mutable_end_time() = ToProto(absl::Now());
    state_.store.Put(job);
  }
  state_.store.Flush().IgnoreError();  // A full disk must not keep the daemon from answering.
  return absl::OkStatus();
}

absl::Status Scheduler::Restore(const v1::Job& job) {
  if (job.origin() == v1::JOB_ORIGIN_PROFILE) return absl::CancelledError("its caller has gone");
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study, setup_.find_study(job.study()));
  if (study->device().name() != job.device_name()) {
    return absl::NotFoundError(job.device_name() + " has gone or has another index");
  }
  const auto queued = std::make_shared<QueuedJob>();
  queued->job = job;
  queued->job.set_state(v1::JOB_STATE_QUEUED);
  queued->shared->Join(/*detach=*/true);
  if (job.has_options()) queued->search_key = study->key();
  if (!queued->requested()) {
    if (setup_.background_share <= 0) return absl::CancelledError("background tuning is off");
    const Demand demand(*study, /*needs_check=*/true, /*needs_search=*/true);
    queued->bucket = demand.bucket;
    queued->Want(demand, absl::ZeroDuration());
  }
  const std::scoped_lock lock(state_.mutex);
  Enqueue(study->device().index(), queued);
  return absl::OkStatus();
}

std::shared_ptr<QueuedJob> Scheduler::NewJob(const Demand& demand, v1::JobOrigin origin) {
  auto queued = std::make_shared<QueuedJob>();
  v1::Job& job = queued->job;
  job.set_id(++last_id_);
  job.set_origin(origin);
  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_study() = demand.study;
  job.set_workload_name(demand.workload_name);
  job.set_device_name(demand.device_name);
  *job.mutable_create_time() = ToProto(absl::Now());
  if (!queued->requested()) {
    queued->bucket = demand.bucket;
    queued->shared->Join(/*detach=*/true);
  }
  return queued;
}

void Scheduler::Enqueue(int device_index, const std::shared_ptr<QueuedJob>& queued) {
  DeviceQueue& lane = state_.lanes[device_index];
  lane.queue.Add(queued);
  state_.store.Put(queued->job);
  if (!threads_.contains(device_index)) {
    threads_[device_index] = std::thread(
        [this, &lane] { Dispatcher(state_, lane, results_, explanations_, setup_).Serve(); });
  }
  state_.changed.notify_all();
}

absl::StatusOr<Ticket> Scheduler::Admit(const Study& study, const v1::TuneOptions& options,
                                        bool detach, Errand errand) {
  HONE_ASSIGN_OR_RETURN(const JobOptions bounds, ToJobOptions(options));
  if (state_.stopping) return Stopping();
  DeviceQueue& lane = state_.lanes[study.device().index()];
  state_.Reap(lane);
  int ahead = 0;
  for (const std::shared_ptr<QueuedJob>& queued : lane.queue.jobs()) {
    if (!queued->requested() || queued->shared->cancelled()) continue;
    JobOptions theirs = ToJobOptions(queued->job.options()).value_or(JobOptions());
    if (!options.has_seed()) theirs.seed = bounds.seed;
    if (!errand && !queued->errand && queued->search_key == study.key() &&
        queued->job.study().workload() == study.workload().id && theirs == bounds &&
        queued->shared->Join(detach)) {
      return Ticket(queued->shared, queued->job, ahead);
    }
    ++ahead;
  }
  if (lane.queue.CountRequested() >= JobQueue::kMostRequested) {
    return absl::ResourceExhaustedError(absl::StrCat(
        study.device().name(), " has ", JobQueue::kMostRequested, " jobs queued, the limit"));
  }
  const auto queued = NewJob(Demand(study, false, true), v1::JOB_ORIGIN_REQUEST);
  if (errand) queued->job.set_origin(v1::JOB_ORIGIN_PROFILE);
  queued->errand = std::move(errand);
  *queued->job.mutable_options() = Describe(bounds);
  queued->search_key = study.key();
  queued->shared->Join(detach);
  Enqueue(study.device().index(), queued);
  return Ticket(queued->shared, queued->job, ahead);
}

absl::StatusOr<Ticket> Scheduler::Submit(const Study& study, const v1::TuneOptions& options,
                                         bool detach) {
  std::unique_lock lock(state_.mutex);
  HONE_ASSIGN_OR_RETURN(Ticket ticket, Admit(study, options, detach));
  lock.unlock();
  absl::Status stored = state_.store.Flush();
  if (stored.ok()) return ticket;
  Cancel(ticket.job().id()).IgnoreError();
  return stored;
}

absl::StatusOr<Ticket> Scheduler::SubmitErrand(const Study& study, Errand errand) {
  const std::scoped_lock lock(state_.mutex);
  return Admit(study, {}, /*detach=*/false, std::move(errand));
}

bool Scheduler::MakeRoom(int device_index, absl::Duration stake) {
  DeviceQueue& lane = state_.lanes[device_index];
  if (lane.queue.CountBackground() < JobQueue::kMostBackground) return true;
  const std::shared_ptr<QueuedJob> weakest = lane.queue.Weakest(stake);
  if (weakest == nullptr) return false;
  state_.End(lane, weakest, absl::CancelledError("a job with more at stake took its place"));
  return true;
}

const char* Scheduler::Want(const Demand& demand, absl::Duration stake) {
  const std::scoped_lock lock(state_.mutex);
  if (setup_.background_share <= 0 || state_.stopping) return "background tuning is off";
  if (state_.IsResting(demand.study_key))
    return "its last background job failed; see `hone jobs --all`";
  const char* obstacle = nullptr;
  std::optional<Demand> check_only;
  if (demand.needs_search && state_.IsResting(demand.bucket)) {
    obstacle = "its background search was cancelled within the last hour";
    check_only.emplace(demand).needs_search = false;
  }
  const Demand& wanted = check_only ? *check_only : demand;
  for (auto& [index, lane] : state_.lanes) {
    for (const std::shared_ptr<QueuedJob>& queued : lane.queue.jobs()) {
      if (queued->requested() && queued->search_key == wanted.study_key) return nullptr;
      if (queued->bucket != wanted.bucket || queued->shared->cancelled()) continue;
      const bool had_check = queued->has_check();
      queued->Want(wanted, stake);
      if (!had_check && wanted.needs_check) state_.changed.notify_all();
      return obstacle;
    }
  }
  if (!wanted.needs_check && !wanted.needs_search) return obstacle;
  if (!MakeRoom(wanted.device_index, stake))
    return "the background queue is full of jobs with more at stake";
  const auto queued = NewJob(wanted, v1::JOB_ORIGIN_MISS);
  queued->Want(wanted, stake);
  Enqueue(wanted.device_index, queued);
  return obstacle;
}

const char* Scheduler::SearchOn(const Demand& demand, absl::Duration stake) {
  const std::scoped_lock lock(state_.mutex);
  if (setup_.background_share <= 0 || state_.stopping) return "background tuning is off";
  if (state_.IsResting(demand.study_key) || state_.IsResting(demand.bucket)) {
    return "its last background job failed or was cancelled; see `hone jobs --all`";
  }
  const auto& jobs = state_.lanes[demand.device_index].queue.jobs();
  if (std::ranges::count(jobs, demand.study_key, &QueuedJob::search_key) > 0) return nullptr;
  if (!MakeRoom(demand.device_index, stake)) {
    return "the background queue is full of jobs with more at stake";
  }
  const auto queued = NewJob(demand, v1::JOB_ORIGIN_MISS);
  *queued->job.mutable_options() = BackgroundOptions();
  queued->search_key = demand.study_key;
  Enqueue(demand.device_index, queued);
  return nullptr;
}

bool Scheduler::MayRetune(const Demand& demand) {
  const std::scoped_lock lock(state_.mutex);
  if (setup_.background_share <= 0 || state_.IsResting(DriftKey(demand)) ||
      state_.IsResting(demand.bucket)) {
    return false;
  }
  const DeviceQueue& lane = state_.lanes[demand.device_index];
  return (!lane.running || lane.paused) &&
         std::ranges::count(lane.queue.jobs(), demand.study_key, &QueuedJob::search_key) == 0;
}

void Scheduler::Retune(const Demand& demand) {
  std::unique_lock lock(state_.mutex);
  if (state_.stopping || state_.IsResting(DriftKey(demand)) ||
      !MakeRoom(demand.device_index, absl::InfiniteDuration())) {
    return;
  }
  state_.Rest(DriftKey(demand), kRestAfterDrift);
  const auto queued = NewJob(demand, v1::JOB_ORIGIN_DRIFT);
  *queued->job.mutable_options() = BackgroundOptions();
  queued->search_key = demand.study_key;
  Enqueue(demand.device_index, queued);
  lock.unlock();
  Log(Severity::kInfo, "drift", {{"workload", demand.workload_name}, {"study", demand.study_key}});
}

absl::StatusOr<std::vector<v1::Job>> Scheduler::List(bool with_ended) {
  std::vector<v1::Job> jobs;
  {
    const std::scoped_lock lock(state_.mutex);
    for (auto& [index, lane] : state_.lanes) {
      state_.Reap(lane);
      for (const auto& queued : lane.queue.Ranked()) jobs.push_back(queued->Describe());
    }
  }
  if (!with_ended) return jobs;
  state_.store.Flush().IgnoreError();
  HONE_ASSIGN_OR_RETURN(std::vector<v1::Job> ended, state_.store.Ended(kEndedJobsListed));
  std::erase_if(jobs, [&](const v1::Job& job) {
    return std::ranges::count(ended, job.id(), &v1::Job::id) > 0;  // It has ended just now.
  });
  jobs.insert(jobs.end(), ended.begin(), ended.end());
  return jobs;
}

absl::StatusOr<v1::Job> Scheduler::Cancel(int64_t id) {
  std::unique_lock lock(state_.mutex);
  std::shared_ptr<QueuedJob> found;
  for (auto& [index, lane] : state_.lanes) {
    for (const std::shared_ptr<QueuedJob>& queued : lane.queue.jobs()) {
      if (queued->job.id() == id) found = queued;
    }
    if (found == nullptr) continue;
    if (!found->requested()) state_.Rest(found->bucket, kRestAfterCancel);
    found->shared->Cancel();
    state_.Reap(lane);
    state_.changed.notify_all();
    break;
  }
  state_.changed.wait(lock, [&] { return !found || found->job.has_end_time() || state_.stopping; });
  if (state_.stopping) return Stopping();
  lock.unlock();
  state_.store.Flush().IgnoreError();
  if (found == nullptr) return state_.store.Find(id);
  return found->job;
}

void Scheduler::Shutdown() {
  std::unique_lock lock(state_.mutex);
  for (auto& [index, lane] : state_.lanes) state_.Reap(lane);
  state_.stopping = true;
  for (auto& [index, lane] : state_.lanes) {
    for (const std::shared_ptr<QueuedJob>& queued : lane.queue.jobs()) queued->shared->Cancel();
  }
  state_.changed.notify_all();
  std::map<int, std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (auto& [index, thread] : threads) thread.join();
  lock.lock();
  for (auto& [index, lane] : state_.lanes) {
    for (const std::shared_ptr<QueuedJob>& queued : std::vector(lane.queue.jobs())) {
      if (!queued->shared->detached()) state_.End(lane, queued, Stopping());
      queued->shared->Finish(Stopping());
    }
  }
  lock.unlock();
  state_.store.Flush().IgnoreError();
}

}  // namespace hone
