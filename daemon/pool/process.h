#ifndef HONE_DAEMON_POOL_PROCESS_H_
#define HONE_DAEMON_POOL_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/base/channel.h"
#include "daemon/access/sandbox.h"
#include "daemon/scheduler/mutex.h"

namespace hone {

// A child process in a process group of its own. It gets a channel on kWorkerDescriptor, and none
// of the daemon's other descriptors. Destroying this object kills the group. Linux also kills the
// child when the thread that spawned it ends. Only Signal() is safe from other threads.
class Process {
 public:
  static absl::StatusOr<std::unique_ptr<Process>> Spawn(const std::string& program,
                                                        std::vector<std::string> environment,
                                                        const Sandbox& sandbox,
                                                        std::vector<std::string> arguments = {});
  ~Process() { Reap(); }

  pid_t id() const { return pid_; }
  Channel& channel() { return channel_; }
  void Signal(int signal);
  int64_t ResidentBytes() const;
  // The time that its own threads have used, without that of its children.
  absl::Duration ProcessorTime() const;
  // For each of its threads, how long that has waited for a processor that others were using.
  std::map<std::string, absl::Duration> TimesStarved() const;
  bool IsStopped() const;

  // Kills the group, and says how the child ended, such as "SIGSEGV (Segmentation fault)".
  std::string Reap();

  // Returns the end of what the child has written to standard error since the last ClearErrors().
  std::string Errors() const;
  void ClearErrors();
  // Returns the start of what the child has written to standard output since the last call.
  std::string TakeOutput();

 private:
  Process(pid_t pid, Descriptor socket, Descriptor errors, Descriptor output);

  const pid_t pid_;
  Channel channel_;
  Descriptor errors_;
  Descriptor output_;
  Mutex mutex_;
  bool reaped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_PROCESS_H_
