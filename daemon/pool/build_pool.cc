#include "daemon/pool/build_pool.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "daemon/pool/driver_cache.h"
#include "daemon/tuning/blame.h"

namespace hone {
namespace {

// Builders yield the processor to the timing worker and to the searcher.
constexpr int kNiceness = 5;

// A builder has one queue. With NVIDIA's default of eight channels, sixteen processes take 2.3 s to
// open a GPU, and with one 0.9 s. The timing worker keeps the default, as applications do.
WorkerSettings WithOneChannel(WorkerSettings settings) {
  const std::string prefix = "CUDA_DEVICE_MAX_CONNECTIONS=";
  const auto sets_it = [&](const std::string& variable) { return variable.starts_with(prefix); };
  if (std::ranges::none_of(settings.environment, sets_it)) {
    settings.environment.push_back(prefix + "1");
  }
  return settings;
}

}  // namespace

BuildPool::BuildPool(const WorkerSettings& settings, const v1::Device& device, int size)
    : needs_priming_(IsPoclCpu(device)), roster_(settings.all_builders) {
  for (int k = 0; k < size; ++k) {
    Worker& worker =
        *workers_.emplace_back(std::make_unique<Worker>(WithOneChannel(settings), device));
    roster_->Add(worker);
    threads_.emplace_back([this, &worker](const std::stop_token& stop) { Work(worker, stop); });
  }
}

BuildPool::~BuildPool() {
  Abandon(absl::ZeroDuration());
  for (std::jthread& thread : threads_) thread.request_stop();
  for (const std::unique_ptr<Worker>& worker : workers_) roster_->Remove(*worker);
}

void BuildPool::Submit(Candidate candidate, absl::StatusOr<v1::Plan> plan, absl::Duration timeout) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back({std::move(candidate), std::move(plan), timeout, abandon_.get_token()});
  changed_.notify_all();
}

absl::StatusOr<std::optional<Build>> BuildPool::Take(absl::Duration wait) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, absl::ToChronoNanoseconds(wait), [&] { return !ended_.empty(); })) {
    return std::nullopt;
  }
  absl::StatusOr<Build> build = std::move(ended_.front());
  ended_.pop_front();
  HONE_RETURN_IF_ERROR(build.status());
  return *std::move(build);
}

void BuildPool::Abandon(absl::Duration grace) {
  std::unique_lock lock(mutex_);
  waiting_.clear();
  const auto idle = [&] { return busy_ == 0; };
  changed_.wait_for(lock, absl::ToChronoNanoseconds(grace), idle);
  std::exchange(abandon_, {}).request_stop();
  changed_.wait(lock, idle);
  ended_.clear();
}

std::set<int> BuildPool::ProcessIds() {
  std::set<int> ids;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (const std::optional<int> id = worker->process_id()) ids.insert(*id);
  }
  return ids;
}

void BuildPool::Work(Worker& worker, const std::stop_token& stop) {
  // On Linux this sets the thread's niceness alone, which its child inherits.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    const Task task = std::move(waiting_.front());
    waiting_.pop_front();
    ++busy_;
    lock.unlock();
    absl::StatusOr<Build> build = Run(worker, task);
    lock.lock();
    --busy_;
    ended_.push_back(std::move(build));
    changed_.notify_all();
  }
  lock.unlock();
  worker.Stop();
}

absl::StatusOr<Build> BuildPool::Run(Worker& worker, const Task& task) const {
  if (!task.plan.ok()) {
    return Build{task.candidate,
                 {v1::TRIAL_STATUS_LAUNCH_FAILED, std::string(task.plan.status().message())}};
  }
  for (int attempts = 1;; ++attempts) {
    const absl::StatusOr<Outcome> outcome = Attempt(worker, task);
    const bool failed = !outcome.ok() || !outcome->ok();
    // A failure without a compiler's message is often the machine's, and gets every attempt. One
    // that has used up its time gets only a second.
    const bool is_doubtful =
        outcome.ok() && (IsUnexplained(outcome->status, outcome->detail) ||
                         (outcome->status == v1::TRIAL_STATUS_TIMED_OUT && attempts == 1));
    if (failed && (worker.suffered_machines_fault() || is_doubtful) &&
        AwaitRetry(attempts, task.stop)) {
      worker.Stop();
      continue;
    }
    HONE_RETURN_IF_ERROR(outcome.status());
    return Build{task.candidate, *outcome};
  }
}

absl::StatusOr<Outcome> BuildPool::Attempt(Worker& worker, const Task& task) const {
  HONE_RETURN_IF_ERROR(worker.Start(task.stop));
  const absl::Duration start = SteadyClock();
  const CallLimits limits{
      .activity = "the build", .timeout = task.timeout, .stop = task.stop, .is_build = true};
  worker::Request request;
  *request.mutable_build() = *task.plan;
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply, worker.Call(request, limits));
  if (reply.status() == v1::TRIAL_STATUS_OK && needs_priming_) {
    request.set_prime(true);
    worker.Call(request, limits).IgnoreError();  // The check is what judges the launches.
  }
  return Outcome{.status = reply.status(),
                 .detail = reply.detail(),
                 .time = SteadyClock() - start,
                 .machines_fault = reply.machines_fault()};
}

}  // namespace hone
