#ifndef HONE_DAEMON_WORKER_GUARDED_BAND_H_
#define HONE_DAEMON_WORKER_GUARDED_BAND_H_

#include <deque>
#include <random>
#include <span>
#include <vector>

#include "daemon/worker/guarded_buffer.h"
#include "daemon/worker/loaded_plan.h"
#include "daemon/worker/prepared_buffers.h"

namespace hone {

// A pipeline's compute stage during a check. It runs each band on copies that lie between guard
// zones, with the outputs, the scratch and local memory poisoned.
class GuardedBand {
 public:
  explicit GuardedBand(DeviceContext& context)
      : context_(context), prepared_(context, context.info().global_memory_bytes() / 2) {}

  // Builds and allocates all that Run() needs for a band like `longest`, from LongestBand().
  void Reserve(const BuiltPlan& longest);

  // As Pipeline::Compute. Throws a CandidateFault if a guard or an `in` buffer has changed.
  std::vector<runtime::Event> Run(runtime::PlanRunner& band,
                                  std::span<const runtime::Memory> memory,
                                  const runtime::CallValues& values, int64_t local_bytes,
                                  int poison_round);

 private:
  GuardedBuffer& CopyFor(size_t position, const v1::Buffer& layout);

  DeviceContext& context_;
  std::deque<GuardedBuffer> copies_;  // By position in a bound plan.
  PreparedBuffers prepared_;
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_GUARDED_BAND_H_
