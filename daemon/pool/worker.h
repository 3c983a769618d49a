#ifndef HONE_DAEMON_POOL_WORKER_H_
#define HONE_DAEMON_POOL_WORKER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/file_identity.h"
#include "core/base/steady_clock.h"
#include "daemon/pool/builder_roster.h"
#include "daemon/pool/process.h"
#include "hone/worker/worker.pb.h"

namespace hone {

struct WorkerSettings {
  std::string program;
  std::vector<std::string> environment;  // "NAME=value".
  // What a worker may hold besides a study's buffers.
  int64_t memory_cap_bytes = int64_t{4} << 30;
  std::string counter_program;  // Which need not exist.
  bool checks_races = true;
  Sandbox sandbox;
  // Where drivers write. They are made again for each new worker, if they have gone.
  std::vector<std::filesystem::path> cache_folders;
  // Counts the workers that a fault has ended. Copies share it.
  std::shared_ptr<std::atomic<int64_t>> restart_count = std::make_shared<std::atomic<int64_t>>();
  // Copies share it too.
  std::shared_ptr<BuilderRoster> all_builders = std::make_shared<BuilderRoster>();
};

struct CallLimits {
  const char* activity = "";  // For messages: "the build".
  absl::Duration timeout;
  absl::Duration grace;  // Further time for the worker's own chores.
  int64_t buffer_bytes = 0;
  std::stop_token stop;
  // A fresh worker's first build is not charged for loading its compiler.
  bool is_build = false;
};

inline constexpr const char* kPassedMemoryCap = " passed the memory cap of ";
inline constexpr int kMostAttempts = 4;

// Waits before the next attempt at something that the machine has kept from working, unless there
// have been enough of them or `stop` is requested. Says whether to make it.
bool AwaitRetry(int attempts_made, const std::stop_token& stop);

// A hone-worker process, which is started when needed and ended after any fault. The thread that
// calls it must outlive it. Only SetPaused() and process_id() are safe from other threads.
class Worker {
 public:
  // With no device, it can only list them.
  Worker(WorkerSettings settings, std::optional<v1::Device> device)
      : settings_(std::move(settings)), device_(std::move(device)) {}

  // Starts the process and opens the device, unless that is done.
  absl::Status Start(const std::stop_token& stop);
  void Stop();
  bool running() const { return process_ != nullptr; }

  // Requires running(). A crash, a timeout or the memory cap gives a reply with that status. After
  // one of those, a tainted reply or an error, the process is gone, with all that it held.
  absl::StatusOr<worker::Reply> Call(const worker::Request& request, const CallLimits& limits);

  // Whether the machine was to blame for the failure of the last Call(), or of the last Start().
  bool suffered_machines_fault() const { return suffered_machines_fault_; }

  // The sum of its replies' work, to reset at will.
  worker::DeviceWork& work() { return work_; }

  // Freezes the process, and its deadline with it.
  void SetPaused(bool paused);
  std::optional<int> process_id();

 private:
  absl::Duration ActiveClock();
  worker::Reply Autopsy(const absl::Status& failure, const CallLimits& limits);
  void LayBlame(worker::Reply& reply);

  const WorkerSettings settings_;
  const std::optional<v1::Device> device_;
  std::mutex mutex_;  // Guards the rest against other threads.
  std::unique_ptr<Process> process_;
  std::optional<absl::Duration> paused_at_;
  absl::Duration time_paused_;
  bool has_built_ = false;
  bool suffered_machines_fault_ = false;
  std::vector<FileIdentity> cache_folders_;  // As the process got them.
  worker::DeviceWork work_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_H_
