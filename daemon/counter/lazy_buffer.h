#ifndef HONE_DAEMON_COUNTER_LAZY_BUFFER_H_
#define HONE_DAEMON_COUNTER_LAZY_BUFFER_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/data/contents.h"
#include "hone/worker/worker.pb.h"

namespace hone::counter {

// A buffer whose pages are allocated and filled only when a kernel touches them, so running a few
// work-groups of a large launch is cheap. It starts as zeros. Not thread-safe.
class LazyBuffer {
 public:
  static absl::StatusOr<LazyBuffer> Create(const v1::Buffer& layout);

  const v1::Buffer& layout() const { return layout_; }
  std::byte* data() const { return data_.get(); }

  // If `setup` has a fill, makes the buffer hold the data that a worker would generate.
  absl::Status SetFill(const worker::BufferSetup& setup, const Sizes& sizes,
                       const v1::Device& device, uint64_t seed);
  absl::Status Upload(const worker::Upload& upload);
  // Generates these bytes, which must lie within the buffer. Call it before each access.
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
  std::optional<Generator> generator_;
  std::vector<bool> generated_;  // One flag for each page.
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LAZY_BUFFER_H_
