#ifndef HONE_DAEMON_POOL_BUILD_POOL_H_
#define HONE_DAEMON_POOL_BUILD_POOL_H_

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <thread>
#include <vector>

#include "daemon/pool/worker.h"
#include "daemon/tuning/device.h"

namespace hone {

// Workers that build plans ahead, so that the timing worker finds them in the driver's disk cache.
// They are processes because drivers let the threads of one process build only by turns. Used
// from one thread.
class BuildPool {
 public:
  // Starts no process until there is work for it.
  BuildPool(const WorkerSettings& settings, const v1::Device& device, int size);
  ~BuildPool();

  int size() const { return static_cast<int>(workers_.size()); }

  void Submit(Candidate candidate, absl::StatusOr<v1::Plan> plan, absl::Duration timeout);
  // A build that has ended, or nothing if none does within `wait`.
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

  void Work(Worker& worker, const std::stop_token& stop);
  absl::StatusOr<Build> Run(Worker& worker, const Task& task) const;
  absl::StatusOr<Outcome> Attempt(Worker& worker, const Task& task) const;

  const bool needs_priming_;
  const std::shared_ptr<BuilderRoster> roster_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Task> waiting_;
  std::deque<absl::StatusOr<Build>> ended_;
  int busy_ = 0;
  std::stop_source abandon_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<std::jthread> threads_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_BUILD_POOL_H_
