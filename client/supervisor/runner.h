#ifndef HONE_CLIENT_SUPERVISOR_RUNNER_H_
#define HONE_CLIENT_SUPERVISOR_RUNNER_H_

#include <utility>
#include <vector>

#include "client/supervisor/daemon_sync.h"

namespace hone::supervisor {

// `hone run`: decides which launches may be tuned, and says what that gained. Like its DaemonSync,
// it must never be destroyed.
class Runner {
 public:
  Runner(Supervisor& supervisor, Home home, DaemonSync::Connect connect)
      : supervisor_(supervisor),
        home_(std::move(home)),
        store_(home_.path()),
        daemon_sync_(supervisor, home_, store_, std::move(connect)) {}

  void Tend();
  // Once the command has ended.
  v1::RunReport Finish();

 private:
  void DecideNewSlot(layer::LaunchSlot& slot);
  bool CapturedEnough() const;
  void LimitCaptures();

  Supervisor& supervisor_;
  const Home home_;
  const Ledger store_;
  DaemonSync daemon_sync_;
  size_t decided_count_ = 0;
  std::vector<TunableLaunch> left_alone_;
  std::vector<TunableLaunch> watched_;  // Until they are captured.
  std::vector<std::pair<TunableLaunch, absl::Duration>>
      deadlines_;  // Of those that wait for the daemon.
  bool daemon_is_slow_ = false;
  int capture_count_ = 0;
  int64_t captured_bytes_ = 0;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_RUNNER_H_
