#ifndef HONE_DAEMON_WORKER_STOPWATCH_H_
#define HONE_DAEMON_WORKER_STOPWATCH_H_

#include <vector>

#include "absl/time/time.h"
#include "daemon/worker/opencl.h"

namespace hone {

// Times one batch of commands on a context's queue: by the device's clock, or by the host's where
// that is useless. A context's first batch tests its clock, which takes about a millisecond and
// builds nothing. Throws cl::Error.
class Stopwatch {
 public:
  struct Reading {
    absl::Duration busy;     // The sum of the commands' own times.
    absl::Duration elapsed;  // From the first one's start to the last one's end.
  };

  // Make it before the batch is queued. It may wait for what is queued already.
  explicit Stopwatch(const Context& context);

  // For a batch that is held back: call it just before the release.
  void Restart();
  // Waits for the batch. By the host's clock, both times include the gaps and the driver's latency.
  Reading Stop(const std::vector<cl::Event>& batch);

 private:
  const Context& context_;
  absl::Duration start_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_STOPWATCH_H_
