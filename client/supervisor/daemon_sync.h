#ifndef HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_
#define HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "client/rpc/client.h"
#include "client/supervisor/supervisor.h"
#include "client/supervisor/tunable_launch.h"
#include "core/base/home.h"

namespace hone::supervisor {

// Keeps the launches of `hone run` in step with the daemon: registers their captures, and applies
// and stores the daemon's answers as they change. It starts a daemon only if there is something to
// tune, and connects only once, so it does not undo `hone stop`.
//
// One thread at a time may be in SyncOnce or Run, which block for as long as the daemon hangs.
// Add and Finish are safe from any other.
class DaemonSync {
 public:
  // Connects to the daemon, and starts it if necessary.
  using Connect = std::function<absl::StatusOr<rpc::Client>()>;

  // `supervisor` must outlive this object.
  DaemonSync(const Supervisor& supervisor, Home home, Connect connect)
      : supervisor_(supervisor), home_(std::move(home)), connect_(std::move(connect)) {}

  // Adds a launch that is captured or registered. The next sync decides its slot, if undecided.
  void Add(TunableLaunch launch);
  // Reports the launch counts, registers new captures, and fetches the answers that have changed.
  void SyncOnce();
  // Calls SyncOnce after each Add, and a few times a second besides.
  void Run(const std::stop_token& stop);
  // Returns the launches once all captures are registered, `timeout` passes, or a signal comes.
  std::vector<TunableLaunch> Finish(absl::Duration timeout);

 private:
  absl::StatusOr<v1::StudySelector> SelectStudy(const TunableLaunch& launch, bool may_start);
  absl::Status FetchAnswer(TunableLaunch& launch);
  absl::Status Register(TunableLaunch& launch);
  void ReportLaunchCounts(std::vector<TunableLaunch>& launches);

  const Supervisor& supervisor_;
  const Home home_;
  const LaunchStore store_{home_.path()};
  const Connect connect_;
  const bool daemon_is_own_ = rpc::Address::FromEnvironment().is_own();

  // Only SyncOnce uses these. They are empty until it first connects.
  std::optional<absl::StatusOr<rpc::Client>> client_;
  std::optional<v1::ListDevicesResponse> devices_;

  std::mutex mutex_;  // Guards the members below. It is never held during a call to the daemon.
  std::condition_variable_any changed_;
  bool has_new_launch_ = false;
  std::vector<TunableLaunch> launches_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_
