#ifndef HONE_DAEMON_WORKER_GUARDED_BAND_H_
#define HONE_DAEMON_WORKER_GUARDED_BAND_H_

#include <deque>
#include <random>
#include <vector>

#include "daemon/worker/guarded_buffer.h"
#include "daemon/worker/inspector.h"
#include "daemon/worker/pipeline.h"
#include "daemon/worker/program.h"

namespace hone {

// A pipeline's compute stage during a check. It runs each band on copies that lie between guard
// zones, with the outputs, the scratch and local memory poisoned.
class GuardedBand {
 public:
  GuardedBand(const Context& context, Inspector& inspector)
      : context_(context), inspector_(inspector) {}

  // Builds and allocates all that Run() needs for a band like `longest`, from LongestBand().
  void Prepare(const Program& longest);

  // As Pipeline::Compute. Throws a Fault if a guard or an `in` buffer has changed.
  std::vector<cl::Event> Run(BandKernels& kernels, const v1::Plan& plan, const v1::Band& band,
                             const std::vector<cl::Buffer>& memory, int64_t local_bytes,
                             int poison_round);

 private:
  GuardedBuffer& Shape(size_t position, const v1::Buffer& layout);

  const Context& context_;
  Inspector& inspector_;
  std::deque<GuardedBuffer> copies_;  // The plan's buffers, and then the scratch.
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_GUARDED_BAND_H_
