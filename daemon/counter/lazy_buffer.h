#ifndef HONE_DAEMON_COUNTER_LAZY_BUFFER_H_
#define HONE_DAEMON_COUNTER_LAZY_BUFFER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/fill.h"
#include "hone/worker/worker.pb.h"

namespace hone::counter {

// A buffer that takes memory, and has its data generated, only where a kernel touches it: a few
// work-groups of a large launch then cost what they would of a small one. It starts as zeros.
class LazyBuffer {
 public:
  static absl::StatusOr<LazyBuffer> Create(const v1::Buffer& layout);

  const v1::Buffer& layout() const { return layout_; }
  std::byte* data() const { return data_.get(); }

  // From now on it holds what a worker would generate, if `setup` has a fill.
  absl::Status SetFill(const worker::BufferSetup& setup, const Sizes& sizes,
                       const v1::Device& device, uint64_t seed);
  absl::Status Upload(const worker::Upload& upload);
  // Precedes each use of these bytes, which must be within the buffer.
  absl::Status Touch(size_t offset, size_t size);

 private:
  struct Unmap {
    size_t size_bytes;
    void operator()(std::byte* data) const;
  };

  LazyBuffer(v1::Buffer layout, std::unique_ptr<std::byte, Unmap> data)
      : layout_(std::move(layout)), data_(std::move(data)) {}

  v1::Buffer layout_;
  std::unique_ptr<std::byte, Unmap> data_;
  std::optional<Fill> fill_;
  std::vector<bool> generated_;  // For each page.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAZY_BUFFER_H_
