#ifndef HONE_CLIENT_SUPERVISOR_AUTO_TUNER_H_
#define HONE_CLIENT_SUPERVISOR_AUTO_TUNER_H_

#include <thread>
#include <utility>
#include <vector>

#include "client/supervisor/daemon_sync.h"

namespace hone::supervisor {

// Makes the decisions of `hone run`: which launches may be tuned, and which are captured. Its own
// thread talks to the daemon, so that no launch waits long for a daemon that hangs. The destructor
// would wait for that thread, so `hone` exits without running it. Not thread-safe.
class AutoTuner {
 public:
  // `supervisor` must outlive this object.
  AutoTuner(Supervisor& supervisor, Home home, DaemonSync::Connect connect)
      : supervisor_(supervisor),
        store_(home.path()),
        daemon_sync_(supervisor, std::move(home), std::move(connect)) {}

  // Decides about new slots, and hands finished captures to the daemon.
  void Poll();
  // Waits for the captures to be registered, once the command has ended, and reports on the run.
  v1::RunReport Finish();

 private:
  void DecideNewSlot(layer::LaunchSlot& slot);
  void Sync(TunableLaunch launch);
  bool CapturedEnough() const;
  void LimitCaptures();

  Supervisor& supervisor_;
  const LaunchStore store_;
  DaemonSync daemon_sync_;
  size_t decided_count_ = 0;
  std::vector<TunableLaunch> left_alone_;
  std::vector<TunableLaunch> watched_;  // Unregistered launches, until they are captured.
  // The launches that wait for the daemon's answer, each with the wall time at which it gives up.
  std::vector<std::pair<TunableLaunch, absl::Duration>> deadlines_;
  bool daemon_is_slow_ = false;
  int capture_count_ = 0;
  int64_t captured_bytes_ = 0;
  std::jthread sync_thread_;  // Starts late, because StartChild forks.
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_AUTO_TUNER_H_
