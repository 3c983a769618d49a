#ifndef HONE_DAEMON_WORKER_GUARDED_BUFFER_H_
#define HONE_DAEMON_WORKER_GUARDED_BUFFER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/workload/data/element.h"
#include "daemon/worker/device_context.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// A buffer between two guard zones, which show a write just outside it.
class GuardedBuffer {
 public:
  GuardedBuffer(DeviceContext& context, const v1::Buffer& layout);

  // Takes on another layout, in the same allocation if that is large enough. The elements then
  // start `lead_bytes` into data(), right after the front guard.
  void Reshape(const v1::Buffer& layout, size_t lead_bytes = 0);

  const v1::Buffer& layout() const { return layout_; }
  // What kernels get. It starts after the front guard and may reach over the back one, so its size
  // is not the layout's.
  const runtime::Memory& data() const { return data_; }
  // For copies. It is not in data(), since PoCL 3 crashes on a copy between an image and a view.
  runtime::Place elements() const { return {whole_, kGuardBytes + lead_bytes_}; }

  // Queues the writing of a pattern that depends on `seed` to both guards.
  void WriteGuards(uint64_t seed);
  // Throws an OUT_OF_BOUNDS fault if the pattern has changed.
  void CheckGuards() const;

 private:
  DeviceContext* context_;
  v1::Buffer layout_;
  runtime::Memory whole_;
  size_t capacity_bytes_ = 0;
  size_t lead_bytes_ = 0;
  runtime::Memory data_;
  std::vector<uint64_t> pattern_;  // The front guard's, then the back guard's.
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_GUARDED_BUFFER_H_
