#ifndef HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_
#define HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "client/rpc/client.h"
#include "client/supervisor/supervisor.h"
#include "client/supervisor/tunable_launch.h"
#include "core/base/home.h"

namespace hone::supervisor {

// Talks to the daemon for `hone run`, on a thread of its own, so that no launch waits for a daemon
// that hangs. It registers what is captured, and applies the answers as they change.
//
// It starts a daemon only when there is something to tune, and only once, so `hone stop` holds.
// Its thread may be stuck in a call, so it must never be destroyed.
class DaemonSync {
 public:
  using Connect = std::function<absl::StatusOr<rpc::Client>()>;

  DaemonSync(const Supervisor& supervisor, const Home& home, const Ledger& store, Connect connect)
      : supervisor_(supervisor), home_(home), store_(store), connect_(std::move(connect)) {}

  // If its site is new, answers that once it has asked the daemon.
  void Add(TunableLaunch launch);
  // The subjects, once the captures are registered, `patience` has passed, or a signal has come.
  std::vector<TunableLaunch> Finish(absl::Duration timeout);

 private:
  void Loop();
  void Round(std::vector<TunableLaunch> launches);
  absl::StatusOr<v1::StudySelector> SelectStudy(const TunableLaunch& launch, bool may_start);
  absl::Status FetchAnswer(TunableLaunch& launch);
  absl::Status Register(TunableLaunch& launch);
  void ReportLaunchCounts(std::vector<TunableLaunch>& launches);

  const Supervisor& supervisor_;
  const Home& home_;
  const Ledger& store_;
  const Connect connect_;
  const bool daemon_is_own_ = rpc::Address::FromEnvironment().is_own();

  // The thread's own.
  std::optional<absl::StatusOr<rpc::Client>> client_;
  std::optional<v1::ListDevicesResponse> devices_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  std::vector<TunableLaunch> launches_;
  std::thread thread_;
};

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_DAEMON_SYNC_H_
