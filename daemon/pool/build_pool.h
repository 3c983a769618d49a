#ifndef HONE_DAEMON_POOL_BUILD_POOL_H_
#define HONE_DAEMON_POOL_BUILD_POOL_H_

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
  // Returns a build that has ended, or nothing if none ends within `wait`.
  absl::StatusOr<std::optional<Build>> Take(absl::Duration wait);
  // Discards all builds. Those under way get `grace` to end, and are then killed.
  void Abandon(absl::Duration grace);

  // Safe from any thread.
  std::set<int> ProcessIds();

 private:
  struct Task {
    Candidate candidate;
    absl::StatusOr<v1::Plan> plan;
    absl::Duration timeout;
    std::stop_token stop;
  };

  void RunBuilder(Worker& worker, const std::stop_token& stop);
  // Whether a builder without a process should start one.
  bool NeedsAnotherProcess() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<Build> BuildWithRetry(Worker& worker, const Task& task) const;
  absl::StatusOr<Outcome> BuildOnce(Worker& worker, const Task& task) const;

  // PoCL compiles mostly at a kernel's first launch, so its builders launch each kernel briefly.
  const bool builds_at_first_launch_;
  const std::shared_ptr<BuilderRegistry> registry_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> waiting_ ABSL_GUARDED_BY(mutex_);
  std::deque<absl::StatusOr<Build>> ended_ ABSL_GUARDED_BY(mutex_);
  int busy_count_ ABSL_GUARDED_BY(mutex_) = 0;
  int ready_count_ ABSL_GUARDED_BY(mutex_) = 0;     // The idle builders that have a process.
  int starting_count_ ABSL_GUARDED_BY(mutex_) = 0;  // The busy ones that are starting theirs.
  std::stop_source abandon_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::jthread> threads_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_BUILD_POOL_H_
