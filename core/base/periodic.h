#ifndef HONE_CORE_BASE_PERIODIC_H_
#define HONE_CORE_BASE_PERIODIC_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace hone {

// Runs `task` on a new thread after `first` and after each `interval`, until the result is
// destroyed.
inline std::jthread RunPeriodically(std::chrono::milliseconds first,
                                    std::chrono::milliseconds interval,
                                    std::function<void(const std::stop_token&)> task) {
  return std::jthread([=, task = std::move(task)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::chrono::milliseconds wait = first;; wait = interval) {
      std::condition_variable_any().wait_for(lock, stop, wait, [] { return false; });
      if (stop.stop_requested()) return;
      task(stop);
    }
  });
}

}  // namespace hone

#endif  // HONE_CORE_BASE_PERIODIC_H_
