#ifndef HONE_DAEMON_POOL_WORKER_H_
#define HONE_DAEMON_POOL_WORKER_H_

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/file_identity.h"
#include "core/base/steady_clock.h"
#include "daemon/pool/process.h"
#include "hone/v1/service.pb.h"
#include "hone/worker/worker.pb.h"

namespace hone {

class Worker;

// Knows the builders of all devices, so that a launch which needs the machine's cores can pause
// them. Safe from any thread.
class BuilderRegistry {
 public:
  // While any Pause exists, every builder is frozen, and its deadline with it.
  class Pause {
   public:
    explicit Pause(BuilderRegistry& registry) : registry_(registry) { registry_.CountPauses(1); }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { registry_.CountPauses(-1); }

   private:
    BuilderRegistry& registry_;
  };

  // A builder must be removed before it is destroyed.
  void Add(Worker& builder);
  void Remove(Worker& builder);

 private:
  void CountPauses(int change);

  Mutex mutex_;
  std::set<Worker*> builders_ ABSL_GUARDED_BY(mutex_);
  int pause_count_ ABSL_GUARDED_BY(mutex_) = 0;
};

// How workers are started. Copies share `restart_count` and `all_builders`.
struct WorkerSettings {
  std::string program;
  std::vector<std::string> environment;  // Each is "NAME=value".
  // The memory that a worker may use besides a study's buffers.
  int64_t memory_cap_bytes = int64_t{4} << 30;
  std::string counter_program;  // The file need not exist.
  bool checks_races = true;
  Sandbox sandbox;
  // The folders that drivers write in. A missing one is created for each new worker.
  std::vector<std::filesystem::path> cache_folders;
  std::string sanitizer_program;       // Empty if compute-sanitizer is not installed.
  std::vector<std::string> arguments;  // Of `program`.
  // Counts the workers that a fault has ended.
  std::shared_ptr<std::atomic<int64_t>> restart_count = std::make_shared<std::atomic<int64_t>>();
  std::shared_ptr<BuilderRegistry> all_builders = std::make_shared<BuilderRegistry>();
};

struct CallLimits {
  const char* activity = "";  // Names the call in messages, such as "the build".
  absl::Duration timeout;
  absl::Duration grace;      // Extra time, such as for restoring and comparing buffers.
  int64_t buffer_bytes = 0;  // Added to the memory cap.
  std::stop_token stop;
  bool is_build = false;  // A new worker's first build gets extra time to load the compiler.
};

inline constexpr const char* kPassedMemoryCap = " passed the memory cap of ";
inline constexpr int kMostAttempts = 4;

// Waits before the next attempt at something that the machine may have kept from working. Returns
// false if there have been kMostAttempts already, or if `stop` is requested.
bool AwaitRetry(int attempts_made, const std::stop_token& stop);

// A hone-worker process, which is started when needed and ended after any fault. The thread that
// starts it must outlive it. Only SetPaused() and DeviceUserId() are safe from other threads.
class Worker {
 public:
  // Without a device, the worker takes only the requests that need none.
  Worker(WorkerSettings settings, std::optional<v1::Device> device)
      : settings_(std::move(settings)), device_(std::move(device)) {}

  // Does the first part of Start() ahead: it starts the process, and loads an OpenCL driver.
  absl::Status LoadDriver(const std::stop_token& stop);
  // Starts the process and opens the device, unless it is running already.
  absl::Status Start(const std::stop_token& stop);
  void Stop();
  bool running() const { return is_running_; }

  // The worker must be running. A crash, a timeout or the memory cap gives a tainted reply with the
  // matching status. After a tainted reply or a cancellation the process is gone, with all its
  // data.
  absl::StatusOr<worker::Reply> Call(const worker::Request& request, const CallLimits& limits);

  // What the running process has printed since its last reply.
  std::string TakeOutput() { return process_->TakeOutput(); }

  // Whether the machine was to blame for the failure of the last Call(), or of the last Start().
  bool suffered_machines_fault() const { return suffered_machines_fault_; }

  // The sum of the work that its replies have reported. The caller may reset it.
  worker::DeviceWork& work() { return work_; }

  // Freezes or resumes the process, and its deadline with it.
  void SetPaused(bool paused);
  // The process's id, from when it begins to open the device.
  std::optional<int> DeviceUserId();

 private:
  absl::Status SpawnIfAbsent();
  // Makes one of the calls that start a worker, and ends the process if that fails.
  absl::Status CallToStart(const worker::Request& request, const std::stop_token& stop);
  // A clock that stands still while the worker is paused.
  absl::Duration ActiveClock();
  // Kills the process after a call that got no usable reply, and makes up a reply that says why.
  worker::Reply KillAndExplain(const absl::Status& failure, const CallLimits& limits);
  // Marks a failure that was the machine's fault and not the candidate's.
  void MarkMachinesFault(worker::Reply& reply);

  const WorkerSettings settings_;
  const std::optional<v1::Device> device_;
  Mutex mutex_;
  // Only the owning thread changes this, under `mutex_`, so that thread reads it without the lock.
  std::unique_ptr<Process> process_;
  std::optional<absl::Duration> paused_at_ ABSL_GUARDED_BY(mutex_);
  absl::Duration time_paused_ ABSL_GUARDED_BY(mutex_);
  // Set from when Start() begins to open the device, which a process may exist before.
  std::atomic<bool> is_running_ = false;
  bool has_built_ = false;
  bool suffered_machines_fault_ = false;
  std::vector<FileIdentity> cache_folders_;  // As they were when the process started.
  worker::DeviceWork work_;
};

// Starts a worker for this one request, and gives it a minute.
absl::StatusOr<worker::Reply> CallNewWorker(const WorkerSettings& settings,
                                            const std::optional<v1::Device>& device,
                                            const worker::Request& request, const char* activity,
                                            const std::stop_token& stop);

// Asks a new worker for a plan's binary. That worker runs nothing on the device.
absl::StatusOr<v1::Binary> CompileInNewWorker(const WorkerSettings& settings,
                                              const v1::Device& device, const v1::Plan& plan,
                                              const std::stop_token& stop);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_H_
