#ifndef HONE_DAEMON_POOL_PROCESS_H_
#define HONE_DAEMON_POOL_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/channel.h"
#include "daemon/access/sandbox.h"

namespace hone {

// A child in a process group of its own, with a channel on kWorkerDescriptor and no other
// descriptor of ours. Destroying it kills the group. Linux also kills the child when the thread
// that spawned it ends. Signal() is safe from any thread.
class Process {
 public:
  static absl::StatusOr<std::unique_ptr<Process>> Spawn(const std::string& program,
                                                        std::vector<std::string> environment,
                                                        const Sandbox& sandbox);
  ~Process() { Reap(); }

  pid_t id() const { return pid_; }
  Channel& channel() { return channel_; }
  void Signal(int signal);
  int64_t ResidentBytes() const;
  // What its own threads have used.
  absl::Duration ProcessorTime() const;
  // By thread, how long it has waited for a processor that others were using.
  std::map<std::string, absl::Duration> TimesStarved() const;
  bool IsStopped() const;

  // Kills the group, and says how the child ended: "SIGSEGV (Segmentation fault)".
  std::string Reap();

  // The end of what it has written to standard error since the last ClearErrors().
  std::string Errors() const;
  void ClearErrors();

 private:
  Process(pid_t pid, Descriptor socket, Descriptor errors);

  const pid_t pid_;
  Channel channel_;
  Descriptor errors_;
  std::mutex mutex_;
  bool reaped_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_PROCESS_H_
