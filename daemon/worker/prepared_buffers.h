#ifndef HONE_DAEMON_WORKER_PREPARED_BUFFERS_H_
#define HONE_DAEMON_WORKER_PREPARED_BUFFERS_H_

#include <deque>
#include <future>
#include <optional>
#include <random>
#include <vector>

#include "absl/time/time.h"
#include "daemon/worker/device_context.h"
#include "daemon/worker/guarded_buffer.h"
#include "runtime/plan_runner.h"

namespace hone {

// Holds the prepared buffers of one plan at a time, between guards. All of a study's plans share
// it.
class PreparedBuffers {
 public:
  // The buffers of one plan may take `room_bytes` together.
  PreparedBuffers(DeviceContext& context, int64_t room_bytes)
      : context_(context), room_bytes_(room_bytes) {}

  // Runs the launches that prepare, waits for them, and returns their time. `memory` has the
  // workload's buffers and the scratch, and gets the prepared buffers. Those start poisoned, as
  // local memory does. Throws a CandidateFault.
  absl::Duration Fill(runtime::PlanRunner& runner, std::vector<runtime::Memory>& memory,
                      const runtime::CallValues& values, int64_t local_bytes, int poison_round);
  // Appends the buffers that the last Fill() gave.
  void AppendTo(std::vector<runtime::Memory>& memory) const;

  // Queues a check. Getting its result throws a CandidateFault if anything has written in or beside
  // the buffers since Fill().
  [[nodiscard]] std::future<void> CheckUnchanged();

 private:
  std::vector<std::future<uint32_t>> QueueChecksums(size_t count);

  DeviceContext& context_;
  const int64_t room_bytes_;
  std::deque<std::optional<GuardedBuffer>> buffers_;
  std::vector<uint32_t> checksums_;  // One for each buffer that is in use.
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_PREPARED_BUFFERS_H_
