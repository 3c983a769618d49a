#ifndef HONE_DAEMON_POOL_BUILD_POOL_H_
#define HONE_DAEMON_POOL_BUILD_POOL_H_

#include <array>
#include <condition_variable>
#include <deque>
#include <thread>

#include "daemon/pool/worker.h"
#include "daemon/tuning/job_device.h"

namespace hone {

// Returns as many builders as the machine's cores and memory, and the device's memory, allow.
int BuilderCount(const v1::Device& device);

// Workers that build plans ahead, so that the timing worker finds them in the driver's disk cache.
// They are processes because a driver lets a process build only one program at a time. Used from
// one thread.
class BuildPool {
 public:
  // Each process starts only when there is work for it.
  BuildPool(const WorkerSettings& settings, const v1::Device& device, int size);
  ~BuildPool();

  int size() const { return static_cast<int>(workers_.size()); }

  // If `plan` is an error, the build fails with its message.
  void Submit(Candidate candidate, absl::StatusOr<v1::Plan> plan, absl::Duration timeout);
  // Builds a plan before those that are waiting, only to have it in the driver's cache. Take()
  // never gives it. If none is waiting this does nothing, since it is not worth starting a process
  // for.
  void BuildAhead(v1::Plan plan, absl::Duration timeout);
  // Returns a build that has ended, or nothing if none ends within `wait`.
  absl::StatusOr<std::optional<Build>> Take(absl::Duration wait);
  // Discards all builds. Those under way get `grace` to end, and are then killed.
  void Abandon(absl::Duration grace);

  // The processes that have the device open. Safe from any thread.
  std::set<int> ProcessIds();

 private:
  struct Task {
    std::optional<Candidate> candidate;  // Absent if nobody waits for the outcome.
    absl::StatusOr<v1::Plan> plan;
    absl::Duration timeout;
  };

  // What a builder does next. It takes the first two steps once for each process.
  enum Step : uint8_t { kLoadDriver, kOpenDevice, kBuild, kStepCount };

  void RunBuilder(Worker& worker, const std::stop_token& stop);
  // Whether a builder should take this step now, which depends on the builds that are waiting.
  bool IsWanted(Step step) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Outcome> BuildWithRetry(Worker& worker, const Task& task,
                                         const std::stop_token& stop) const;
  absl::StatusOr<Outcome> BuildOnce(Worker& worker, const Task& task,
                                    const std::stop_token& stop) const;

  // PoCL compiles mostly at a kernel's first launch, so its builders launch each kernel briefly.
  const bool builds_at_first_launch_;
  const bool builds_on_device_;  // A CUDA builder never opens it.
  const std::shared_ptr<BuilderRegistry> registry_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> waiting_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::pair<Candidate, absl::StatusOr<Outcome>>> ended_ ABSL_GUARDED_BY(mutex_);
  // How many builders are taking each step, and how many are waiting to take it.
  std::array<int, kStepCount> busy_counts_ ABSL_GUARDED_BY(mutex_) = {};
  std::array<int, kStepCount> idle_counts_ ABSL_GUARDED_BY(mutex_) = {};
  std::stop_source abandon_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::jthread> threads_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_BUILD_POOL_H_
