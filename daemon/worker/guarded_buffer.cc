#include "daemon/worker/guarded_buffer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/expr/random.h"
#include "core/workload/element.h"

namespace hone {
namespace {

constexpr size_t kGuardWords = kGuardBytes / sizeof(uint64_t);

// Bits that make each float in a word huge, so that reading a guard spoils the result too.
uint64_t HugeBits(const Element& element) {
  if (!element.is_float()) return 0;
  if (element.size_bytes == 2) return 0x7000700070007000;
  return element.size_bytes == 4 ? 0x7000000070000000 : 0x7000000000000000;
}

absl::Span<const char> Bytes(const std::vector<uint64_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)};
}

// Intel's GPUs drop a write past the end of a sub-buffer, so it has to reach over the back guard.
// It must still fit a __constant argument if the data does. NVIDIA's GPUs drop nothing, and have
// too little constant memory to spare any.
size_t SubBufferBytes(const Context& context, size_t size_bytes) {
  if (context.info.vendor() == "nvidia") return size_bytes;
  const size_t most_constant = context.device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
  const size_t with_guard = size_bytes + kGuardBytes;
  return size_bytes <= most_constant ? std::min(with_guard, most_constant) : with_guard;
}

}  // namespace

GuardedBuffer::GuardedBuffer(const Context& context, const v1::Buffer& layout)
    : context_(&context), pattern_(2 * kGuardWords) {
  Reshape(layout);
}

void GuardedBuffer::Reshape(const v1::Buffer& layout) {
  const auto size_bytes = static_cast<size_t>(layout.size_bytes());
  if (layout.size_bytes() != layout_.size_bytes()) {
    if (size_bytes > capacity_bytes_) {
      whole_ = cl::Buffer(context_->context, CL_MEM_READ_WRITE, size_bytes + 2 * kGuardBytes);
      capacity_bytes_ = size_bytes;
    }
    const cl_buffer_region region{.origin = kGuardBytes,
                                  .size = SubBufferBytes(*context_, size_bytes)};
    data_ = whole_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
  layout_ = layout;
}

void GuardedBuffer::Arm(uint64_t seed) {
  const uint64_t huge = HugeBits(ElementOf(layout_.type()));
  for (size_t k = 0; k < pattern_.size(); ++k) pattern_[k] = expr::RandomBits(seed, k) | huge;
  const cl::CommandQueue& queue = context_->queue;
  queue.enqueueWriteBuffer(whole_, CL_FALSE, 0, kGuardBytes, pattern_.data());
  queue.enqueueWriteBuffer(whole_, CL_FALSE, kGuardBytes + layout_.size_bytes(), kGuardBytes,
                           &pattern_[kGuardWords]);
}

void GuardedBuffer::CheckGuards() const {
  std::vector<uint64_t> found(pattern_.size());
  const cl::CommandQueue& queue = context_->queue;
  queue.enqueueReadBuffer(whole_, CL_FALSE, 0, kGuardBytes, found.data());
  queue.enqueueReadBuffer(whole_, CL_TRUE, kGuardBytes + layout_.size_bytes(), kGuardBytes,
                          &found[kGuardWords]);
  if (found == pattern_) return;

  const absl::Span<const char> bytes = Bytes(found);
  const int64_t at = std::ranges::mismatch(bytes, Bytes(pattern_)).in1 - bytes.begin();
  const int64_t size_bytes = ElementOf(layout_.type()).size_bytes;
  const int64_t beyond = at / size_bytes - kGuardBytes / size_bytes;
  const int64_t count = ElementCount(layout_);
  throw Fault{v1::TRIAL_STATUS_OUT_OF_BOUNDS,
              absl::StrCat("it wrote ", layout_.name(), "[", beyond < 0 ? beyond : count + beyond,
                           "] but ", layout_.name(), " has ", count, " elements"),
              /*tainted=*/true};
}

}  // namespace hone
