#include "daemon/pool/sanitized_workers.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/tool_flags.h"

namespace hone {

SanitizedWorkers::SanitizedWorkers(WorkerSettings settings, v1::Device device)
    : settings_(std::move(settings)), device_(std::move(device)) {
  // The first hone-worker enters the sandbox, so that the tool is confined as well.
  settings_.arguments = {kRunToolFlag, settings_.sanitizer_program, "--tool",
                         "racecheck",  settings_.program,           kUnderToolFlag};
  settings_.restart_count = std::make_shared<std::atomic<int64_t>>();
}

absl::StatusOr<worker::Reply> SanitizedWorkers::WithNewWorker(
    const std::function<absl::StatusOr<worker::Reply>(Worker&)>& run) {
  const auto own = [&] {
    const MutexLock lock(mutex_);
    return workers_.emplace(workers_.end(), settings_, device_);
  }();
  const absl::Cleanup end = [&] {
    own->Stop();  // This waits for the process, so it comes before the lock.
    const MutexLock lock(mutex_);
    workers_.erase(own);
  };
  return run(*own);
}

std::set<int> SanitizedWorkers::ProcessIds() {
  const MutexLock lock(mutex_);
  std::set<int> ids;
  for (Worker& worker : workers_) {
    if (const std::optional<int> id = worker.DeviceUserId()) ids.insert(*id);
  }
  return ids;
}

}  // namespace hone
