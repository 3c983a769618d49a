#include "daemon/pool/build_pool.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/workload/language.h"
#include "daemon/pool/host_limits.h"
#include "daemon/tuning/blame.h"

namespace hone {
namespace {

// Roughly what one builder takes of the host's memory, and what its context takes of a GPU's.
constexpr int64_t kBuilderBytes = 512 << 20;
// All builders together may take half of the host's memory, and an eighth of a GPU's.
constexpr int64_t kHostShare = 2;
constexpr int64_t kDeviceShare = 8;
// More builders than this would outrun the one worker that checks and times.
constexpr int64_t kMostBuilders = 32;
// Builders yield the processor to the timing worker and to the searcher, so those need no core of
// their own.
constexpr int kNiceness = 5;
// A GPU's driver serves the processes that start together in turns, so each is ready no sooner than
// the last, the timing worker included. This many in each step of starting keep it almost as busy.
constexpr int kMostStartingAtOnce = 2;

bool IsPoclCpu(const v1::Device& device) {
  return device.platform() == "Portable Computing Language" && device.type() == v1::DEVICE_TYPE_CPU;
}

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

int BuilderCount(const v1::Device& device) {
  const HostLimits host = FindHostLimits();
  int64_t count = host.core_count;
  if (device.type() != v1::DEVICE_TYPE_CPU) {
    count = std::min(count, device.global_memory_bytes() / kDeviceShare / kBuilderBytes);
  }
  count = std::min(count, host.memory_bytes / kHostShare / kBuilderBytes);
  return static_cast<int>(std::clamp<int64_t>(count, 1, kMostBuilders));
}

BuildPool::BuildPool(const WorkerSettings& settings, const v1::Device& device, int size)
    : builds_at_first_launch_(IsPoclCpu(device)),
      builds_on_device_(!LanguageOf(device.language()).has_binaries),
      registry_(settings.all_builders) {
  for (int k = 0; k < size; ++k) {
    Worker& worker =
        *workers_.emplace_back(std::make_unique<Worker>(WithOneChannel(settings), device));
    registry_->Add(worker);
    threads_.emplace_back(
        [this, &worker](const std::stop_token& stop) { RunBuilder(worker, stop); });
  }
}

BuildPool::~BuildPool() {
  Abandon(absl::ZeroDuration());
  for (std::jthread& thread : threads_) thread.request_stop();
  for (const std::unique_ptr<Worker>& worker : workers_) registry_->Remove(*worker);
}

void BuildPool::Submit(Candidate candidate, absl::StatusOr<v1::Plan> plan, absl::Duration timeout) {
  const MutexLock lock(mutex_);
  waiting_.push_back({std::move(candidate), std::move(plan), timeout});
  changed_.notify_all();
}

void BuildPool::BuildAhead(v1::Plan plan, absl::Duration timeout) {
  const MutexLock lock(mutex_);
  if (waiting_.empty()) return;
  waiting_.push_front({std::nullopt, std::move(plan), timeout});
  changed_.notify_all();
}

absl::StatusOr<std::optional<Build>> BuildPool::Take(absl::Duration wait) {
  MutexLock lock(mutex_);
  const auto has_ended = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !ended_.empty(); };
  if (!changed_.wait_for(lock, absl::ToChronoNanoseconds(wait), has_ended)) return std::nullopt;
  auto [candidate, outcome] = std::move(ended_.front());
  ended_.pop_front();
  HONE_RETURN_IF_ERROR(outcome.status());
  return Build{std::move(candidate), *std::move(outcome)};
}

void BuildPool::Abandon(absl::Duration grace) {
  MutexLock lock(mutex_);
  waiting_.clear();
  const auto idle = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return std::ranges::max(busy_counts_) == 0;
  };
  changed_.wait_for(lock, absl::ToChronoNanoseconds(grace), idle);
  std::exchange(abandon_, {}).request_stop();
  changed_.wait(lock, idle);
  ended_.clear();
}

std::set<int> BuildPool::ProcessIds() {
  std::set<int> ids;
  if (!builds_on_device_) return ids;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (const std::optional<int> id = worker->DeviceUserId()) ids.insert(*id);
  }
  return ids;
}

bool BuildPool::IsWanted(Step step) const {
  if (step == kBuild) return !waiting_.empty();
  int ahead_count = idle_counts_[kBuild] + busy_counts_[kOpenDevice];
  if (step == kLoadDriver) ahead_count += idle_counts_[kOpenDevice] + busy_counts_[kLoadDriver];
  return std::ssize(waiting_) > ahead_count && busy_counts_[step] < kMostStartingAtOnce;
}

void BuildPool::RunBuilder(Worker& worker, const std::stop_token& stop) {
  // On Linux this sets only this thread's niceness, which the worker process inherits.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  MutexLock lock(mutex_);
  Step step = kLoadDriver;
  const auto is_wanted = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return IsWanted(step); };
  for (++idle_counts_[step]; changed_.wait(lock, stop, is_wanted); ++idle_counts_[step]) {
    --idle_counts_[step];
    ++busy_counts_[step];
    const std::stop_token abandoned = abandon_.get_token();
    Step next = kBuild;
    if (step == kBuild) {
      const Task task = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      absl::StatusOr<Outcome> outcome = BuildWithRetry(worker, task, abandoned);
      lock.lock();
      if (task.candidate) ended_.emplace_back(*task.candidate, std::move(outcome));
      if (!worker.running()) next = kLoadDriver;
    } else {
      lock.unlock();
      const absl::Status status =
          step == kLoadDriver ? worker.LoadDriver(abandoned) : worker.Start(abandoned);
      lock.lock();
      // After any other failure, the builder takes a build although it has no process. That tries
      // to start one again, and reports the cause.
      if (absl::IsCancelled(status)) next = kLoadDriver;
      if (status.ok() && step == kLoadDriver) next = kOpenDevice;
    }
    --busy_counts_[std::exchange(step, next)];
    changed_.notify_all();
  }
  lock.unlock();
  worker.Stop();
}

absl::StatusOr<Outcome> BuildPool::BuildWithRetry(Worker& worker, const Task& task,
                                                  const std::stop_token& stop) const {
  if (!task.plan.ok())
    return Outcome{v1::TRIAL_STATUS_LAUNCH_FAILED, std::string(task.plan.status().message())};
  for (int attempts = 1;; ++attempts) {
    absl::StatusOr<Outcome> outcome = BuildOnce(worker, task, stop);
    const bool failed = !outcome.ok() || !outcome->ok();
    // A failure without a compiler's message is often the machine's, and gets every attempt. A
    // timeout gets only a second attempt.
    const bool is_doubtful =
        outcome.ok() && (IsUnexplained(outcome->status, outcome->detail) ||
                         (outcome->status == v1::TRIAL_STATUS_TIMED_OUT && attempts == 1));
    if (failed && task.candidate && (worker.suffered_machines_fault() || is_doubtful) &&
        AwaitRetry(attempts, stop)) {
      worker.Stop();
      continue;
    }
    return outcome;
  }
}

absl::StatusOr<Outcome> BuildPool::BuildOnce(Worker& worker, const Task& task,
                                             const std::stop_token& stop) const {
  HONE_RETURN_IF_ERROR(worker.Start(stop));
  const absl::Duration start = SteadyClock();
  const CallLimits limits{
      .activity = "the build", .timeout = task.timeout, .stop = stop, .is_build = true};
  worker::Request request;
  *request.mutable_build() = *task.plan;
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply, worker.Call(request, limits));
  if (reply.status() == v1::TRIAL_STATUS_OK && builds_at_first_launch_) {
    request.set_complete_build(true);
    worker.Call(request, limits).IgnoreError();  // The check will report a faulty launch.
  }
  return Outcome{.status = reply.status(),
                 .detail = reply.detail(),
                 .time = SteadyClock() - start,
                 .machines_fault = reply.machines_fault()};
}

}  // namespace hone
