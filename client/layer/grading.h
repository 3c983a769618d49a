// Grades a captured launch by how well its data can tell a wrong kernel from a right one.

#ifndef HONE_CLIENT_LAYER_GRADING_H_
#define HONE_CLIENT_LAYER_GRADING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "client/layer/shared_state.h"

namespace hone::layer {

enum class BufferUse : uint8_t {
  kRead,
  kUpdated,
  kOverwritten,  // Only written. In a workload it starts as zeros, whatever it held.
  kUnseen,       // Written, but not read back afterwards. It is assumed to have changed.
};

// Summarizes what one buffer held before and after a launch. It takes the bytes in pieces.
class BufferSurvey {
 public:
  explicit BufferSurvey(BufferUse use) : use_(use) {}

  BufferUse use() const { return use_; }
  void AddBefore(std::span<const char> before);
  // `before` and `after` cover the same part of the buffer.
  void AddAfter(std::span<const char> before, std::span<const char> after);

  // Whether a kernel that did nothing or wrote zeros would leave the buffer different.
  bool shows_work() const;
  // From 0 for one repeated value, to 1 where at least a quarter differ from their neighbours.
  double variety() const;

 private:
  BufferUse use_;
  uint64_t word_count_ = 0;
  uint64_t varied_before_ = 0;
  uint64_t varied_after_ = 0;
  bool changed_ = false;
  bool changed_to_value_ = false;  // Whether any word changed to a value other than 0.
};

CaptureGrade GradeOf(const std::vector<BufferSurvey>& buffers);

// The number of launches from a slot's `number`th capture, counted from 1, to its next; 0 if that
// was the last. The gaps widen, and large buffers get fewer captures, which bounds the cost.
int64_t GapAfterCapture(uint32_t number, uint64_t size_bytes);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_GRADING_H_
