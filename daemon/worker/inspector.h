#ifndef HONE_DAEMON_WORKER_INSPECTOR_H_
#define HONE_DAEMON_WORKER_INSPECTOR_H_

#include <cstdint>
#include <map>
#include <optional>

#include "daemon/worker/opencl.h"
#include "daemon/workload/element.h"

namespace hone {

struct Tolerance {
  double atol = 0;
  double rtol = 0;
};

struct Difference {
  uint64_t bad_count = 0;
  uint64_t first_bad = 0;
  double worst_error = 0;
  double worst_error_over_tolerance = 0;
};

// Prepares and judges buffers on the device, with the kernels of inspect.cl.
class Inspector {
 public:
  explicit Inspector(const Context& context);

  // Queues the filling of `out` with values that cannot pass for `want`, which may be null.
  void Poison(const v1::Buffer& layout, const cl::Buffer& out, const cl::Buffer& want,
              uint64_t seed);

  // Without a tolerance, compares bits.
  Difference Compare(const v1::Buffer& layout, const cl::Buffer& got, const cl::Buffer& want,
                     std::optional<Tolerance> tolerance);

  uint32_t Checksum(const v1::Buffer& layout, const cl::Buffer& data);

  // Queues the eviction of everything from the device's caches.
  void FlushCaches();

 private:
  struct Kernels {
    cl::Kernel poison, compare, checksum, flush;
  };

  Kernels& KernelsFor(v1::ElementType type);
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
