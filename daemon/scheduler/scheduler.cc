#include "daemon/scheduler/scheduler.h"

#include "daemon/log/log.h"
#include "daemon/status/status.h"
#include "daemon/tuning/job.h"
#include "daemon/workload/describe.h"

namespace hone {
namespace {

absl::Status Stopping() {
  return absl::UnavailableError("the daemon is stopping; what was measured is kept");
}

}  // namespace

absl::StatusOr<Ticket> Scheduler::Submit(const JobRequest& request) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return Stopping();
  Queue& queue = queues_[request.study->device().index()];
  if (!queue.jobs.empty()) {
    const auto abandoned = [](const auto& job) { return job->stop_token().stop_requested(); };
    queue.jobs.erase(std::remove_if(queue.jobs.begin() + 1, queue.jobs.end(), abandoned),
                     queue.jobs.end());
  }
  int ahead = 0;
  for (const std::shared_ptr<SharedJob>& job : queue.jobs) {
    if (request.Matches(job->request()) && job->Join()) return Ticket(job, ahead);
    if (!job->stop_token().stop_requested()) ++ahead;
  }
  if (queue.jobs.size() >= kMostJobsPerDevice) {
    return absl::ResourceExhaustedError(absl::StrCat(
        request.study->device().name(), " has ", kMostJobsPerDevice, " jobs queued, the limit"));
  }
  queue.jobs.push_back(std::make_shared<SharedJob>(request));
  queue.jobs.back()->Join();
  if (!queue.thread.joinable()) queue.thread = std::thread([this, &queue] { Serve(queue); });
  changed_.notify_all();
  return Ticket(queue.jobs.back(), ahead);
}

void Scheduler::Shutdown() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    for (auto& [index, queue] : queues_) {
      for (const std::shared_ptr<SharedJob>& job : queue.jobs) job->Cancel();
    }
    changed_.notify_all();
  }
  for (auto& [index, queue] : queues_) {
    if (queue.thread.joinable()) queue.thread.join();
  }
}

void Scheduler::Serve(Queue& queue) {
  std::unique_ptr<Station> station;
  std::unique_lock lock(mutex_);
  const auto has_work = [&] { return stopping_ || !queue.jobs.empty(); };
  while (true) {
    if (!changed_.wait_for(lock, absl::ToChronoNanoseconds(idle_time_), has_work)) {
      lock.unlock();
      station.reset();
      lock.lock();
      changed_.wait(lock, has_work);
    }
    if (queue.jobs.empty()) return;
    const std::shared_ptr<SharedJob> job = queue.jobs.front();
    lock.unlock();
    absl::StatusOr<v1::TuneResult> result = Run(*job, station);
    lock.lock();
    job->Finish(stopping_ && !result.ok() ? Stopping() : std::move(result));
    queue.jobs.pop_front();
  }
}

absl::StatusOr<v1::TuneResult> Scheduler::Run(SharedJob& job, std::unique_ptr<Station>& station) {
  if (job.stop_token().stop_requested()) return absl::CancelledError("the job was cancelled");
  const Study& study = *job.request().study;
  Log(Severity::kInfo, "job_started",
      {{"workload", study.workload().name},
       {"study", study.key()},
       {"device", study.device().name()}});
  if (station == nullptr) station = make_station_(study.device());
  absl::StatusOr<v1::TuneResult> result =
      RunJob(study, job.request().options, *station->Open(job.request(), job.stop_token()), store_,
             [&](const v1::JobProgress& progress) { job.Publish(progress); });
  if (result.ok()) {
    Log(Severity::kInfo, "job_finished",
        {{"study", study.key()},
         {"trials", int64_t{result->job().new_trial_count()}},
         {"winner", CandidateText(result->best().strategy(), result->best().params())}});
  } else {
    Log(absl::IsCancelled(result.status()) ? Severity::kInfo : Severity::kWarning,
        "job_ended_early", {{"study", study.key()}, {"cause", result.status().ToString()}});
  }
  return result;
}

}  // namespace hone
