#ifndef HONE_CLIENT_CPP_REFRESHER_H_
#define HONE_CLIENT_CPP_REFRESHER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cpp/daemon_link.h"
#include "client/cpp/plan_chooser.h"
#include "client/cpp/study_cache.h"

namespace hone::library {

// The thread that reports the cached studies' use, and swaps in a new plan for each whose answer
// has changed. A study whose plan is withdrawn leaves the cache, so that its next call asks the
// daemon afresh. Whatever else fails is left to a later round, and the plans stay.
class Refresher {
 public:
  // The references must outlive it.
  Refresher(runtime::Device& device, StudyCache& studies, DaemonLink& link, PlanChooser& chooser);
  ~Refresher();

  // Starts the thread unless it has been started. exit() stops it too.
  void Start();
  // Waits for a build that is under way, and sends a last report.
  void Stop();

 private:
  void Loop();
  void Round();
  void Refresh(ServedStudy& study);

  runtime::Device& device_;
  StudyCache& studies_;
  DaemonLink& link_;
  PlanChooser& chooser_;
  std::chrono::steady_clock::time_point last_heartbeat_;
  std::once_flag started_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_REFRESHER_H_
