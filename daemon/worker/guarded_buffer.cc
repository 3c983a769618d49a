#include "daemon/worker/guarded_buffer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/expr/random.h"
#include "core/workload/data/element.h"
#include "core/workload/data/record.h"

namespace hone {
namespace {

constexpr size_t kGuardWords = kGuardBytes / sizeof(uint64_t);

// Bits that make each float in a word huge, so that reading a guard spoils the result too.
uint64_t HugeBits(const Element& element) {
  if (!element.is_float()) return 0;
  // The top three bits of the exponent, which follows the sign bit.
  const uint64_t in_one = uint64_t{7}
                          << (element.format.exponent_bits + element.format.fraction_bits - 3);
  uint64_t bits = 0;
  for (int shift = 0; shift < 64; shift += 8 * element.size_bytes) bits |= in_one << shift;
  return bits;
}

}  // namespace

GuardedBuffer::GuardedBuffer(DeviceContext& context, const v1::Buffer& layout)
    : context_(&context), pattern_(2 * kGuardWords) {
  Reshape(layout);
}

void GuardedBuffer::Reshape(const v1::Buffer& layout, size_t lead_bytes) {
  const size_t size_bytes = lead_bytes + layout.size_bytes();
  if (layout.size_bytes() != layout_.size_bytes() || lead_bytes != lead_bytes_) {
    if (size_bytes > capacity_bytes_) {
      const size_t capacity_bytes = size_bytes + (lead_bytes > 0 ? kGuardBytes : 0);
      whole_ = context_->device().Allocate(capacity_bytes + 2 * kGuardBytes);
      capacity_bytes_ = capacity_bytes;
    }
    data_ = context_->device().View(whole_, kGuardBytes, size_bytes, kGuardBytes);
  }
  layout_ = layout;
  lead_bytes_ = lead_bytes;
}

void GuardedBuffer::WriteGuards(uint64_t seed) {
  const uint64_t huge = HugeBits(ElementOf(layout_.type()));
  for (size_t k = 0; k < pattern_.size(); ++k) pattern_[k] = expr::RandomBits(seed, k) | huge;
  const std::span bytes = std::as_bytes(std::span(pattern_));
  context_->queue().Write(whole_, lead_bytes_, bytes.first(kGuardBytes), {});
  context_->queue().Write(whole_, lead_bytes_ + kGuardBytes + layout_.size_bytes(),
                          bytes.last(kGuardBytes), {});
}

void GuardedBuffer::CheckGuards() const {
  std::vector<uint64_t> found(pattern_.size());
  const std::span bytes = std::as_writable_bytes(std::span(found));
  context_->queue().Read(whole_, lead_bytes_, bytes.first(kGuardBytes), {});
  context_->queue().Read(whole_, lead_bytes_ + kGuardBytes + layout_.size_bytes(),
                         bytes.last(kGuardBytes), {.blocks = true});
  if (found == pattern_) return;

  const int64_t at =
      std::ranges::mismatch(bytes, std::as_bytes(std::span(pattern_))).in1 - bytes.begin();
  const int64_t size_bytes =
      HoldsStructs(layout_) ? ItemBytes(layout_) : ElementOf(layout_.type()).size_bytes;
  const int64_t beyond = (at - kGuardBytes - (at < kGuardBytes ? size_bytes - 1 : 0)) / size_bytes;
  const int64_t count = layout_.size_bytes() / size_bytes;
  throw runtime::CandidateFault(
      v1::TRIAL_STATUS_OUT_OF_BOUNDS,
      absl::StrCat("it wrote ", layout_.name(), "[", beyond < 0 ? beyond : count + beyond, "] but ",
                   layout_.name(), " has ", count, " elements",
                   lead_bytes_ > 0 ? "; does it add the offset?" : ""),
      runtime::CandidateFault::Damage::kProcess);
}

}  // namespace hone
