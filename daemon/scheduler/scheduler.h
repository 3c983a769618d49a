#ifndef HONE_DAEMON_SCHEDULER_SCHEDULER_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "daemon/scheduler/shared_job.h"
#include "daemon/store/results.h"
#include "daemon/tuning/device.h"

namespace hone {

// What stays up between one device's jobs, such as its worker processes. It is made, used and
// destroyed on that device's thread.
class Station {
 public:
  virtual ~Station() = default;
  virtual std::unique_ptr<Device> Open(const JobRequest& request, std::stop_token stop) = 0;
};

// Gives each device a queue and a thread, which runs its jobs one at a time in the order asked.
// Safe from any thread.
class Scheduler {
 public:
  using StationFactory = std::function<std::unique_ptr<Station>(const v1::Device&)>;

  static constexpr size_t kMostJobsPerDevice = 64;

  // A station that has been idle for `idle_time` is destroyed, which frees the device's memory.
  Scheduler(ResultStore& store, StationFactory make_station, absl::Duration idle_time)
      : store_(store), make_station_(std::move(make_station)), idle_time_(idle_time) {}
  ~Scheduler() { Shutdown(); }

  // Queues a job, or joins one that matches and has not finished.
  absl::StatusOr<Ticket> Submit(const JobRequest& request);

  // Ends every job with UNAVAILABLE, refuses new ones, and waits for the devices' threads.
  void Shutdown();

 private:
  struct Queue {
    std::deque<std::shared_ptr<SharedJob>> jobs;  // The first may be running.
    std::thread thread;
  };

  void Serve(Queue& queue);
  absl::StatusOr<v1::TuneResult> Run(SharedJob& job, std::unique_ptr<Station>& station);

  ResultStore& store_;
  const StationFactory make_station_;
  const absl::Duration idle_time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int, Queue> queues_;  // By the device's index.
  bool stopping_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULER_H_
