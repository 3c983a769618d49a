#ifndef HONE_DAEMON_WORKER_INSPECTOR_H_
#define HONE_DAEMON_WORKER_INSPECTOR_H_

#include <cstdint>
#include <map>

#include "core/workload/element.h"
#include "daemon/worker/opencl.h"
#include "daemon/worker/tolerance.h"

namespace hone {

struct Difference {
  uint64_t bad_count = 0;
  uint64_t far_count = 0;  // Of the elements that are more than a few ulps off.
  uint64_t first_bad = 0;
  double worst_error = 0;
  double worst_error_over_tolerance = 0;
};

// Prepares and judges buffers on the device, with the kernels of inspect.cl.
class Inspector {
 public:
  explicit Inspector(const Context& context);

  // Queues the filling of `out` with values other than those of `want`, which may be null. `round`
  // is as worker::Check's poison_round.
  void Poison(const v1::Buffer& layout, const cl::Buffer& out, const cl::Buffer& want,
              uint64_t seed, int round);
  // Queues the filling of local memory with garbage, for a launch that uses `size_bytes` of it.
  void PoisonLocalMemory(int64_t size_bytes, uint64_t seed);
  // Queues the swapping of two buffers' contents.
  void Exchange(const v1::Buffer& layout, const cl::Buffer& a, const cl::Buffer& b);

  Difference CompareBits(const v1::Buffer& layout, const cl::Buffer& got, const cl::Buffer& want);
  // Judges `got`, or else the decoy that takes its place. `initial` is that of an `inout` buffer.
  Difference Compare(const v1::Buffer& layout, const cl::Buffer& got, const cl::Buffer& want,
                     const cl::Buffer& initial, const Tolerance& tolerance,
                     worker::Decoy decoy = worker::DECOY_UNSPECIFIED);

  uint32_t Checksum(const v1::Buffer& layout, const cl::Buffer& data);

  // Queues the eviction of everything from the device's caches.
  void FlushCaches();

 private:
  struct Kernels {
    cl::Kernel poison, poison_local, exchange, compare, checksum, flush;
  };

  // As the COMPARE_ macros of inspect.cl.
  enum class Mode : uint8_t { kBits, kValues, kZeros, kDoubled };

  Kernels& KernelsFor(v1::ElementType type);
  // For the kernels that are the same in every type's program.
  Kernels& AnyKernels();
  Difference Compare(const v1::Buffer& layout, const cl::Buffer& got, const cl::Buffer& want,
                     const cl::Buffer& initial, const Tolerance& tolerance, Mode mode);
  template <typename... Arguments>
  void Launch(cl::Kernel& kernel, const Arguments&... arguments);

  const Context& context_;
  size_t group_size_;
  size_t group_count_;
  std::map<v1::ElementType, Kernels> kernels_;
  cl::Buffer found_;
  cl::Buffer zeros_;
  cl_ulong zeros_bytes_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_INSPECTOR_H_
