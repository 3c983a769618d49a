#ifndef HONE_RUNTIME_RESULT_BUFFERS_H_
#define HONE_RUNTIME_RESULT_BUFFERS_H_

#include <functional>
#include <utility>
#include <vector>

#include "runtime/backend.h"

namespace hone::runtime {

// The small buffers in which an inspector's kernels leave their results, until those are read.
class ResultBuffers {
 public:
  explicit ResultBuffers(std::function<Memory()> allocate) : allocate_(std::move(allocate)) {}

  // Gives a buffer that is not given again while a copy of its handle exists.
  Memory Take() {
    for (const Memory& buffer : buffers_) {
      if (buffer.object.use_count() == 1) return buffer;
    }
    return buffers_.emplace_back(allocate_());
  }

 private:
  const std::function<Memory()> allocate_;
  std::vector<Memory> buffers_;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_RESULT_BUFFERS_H_
