#ifndef HONE_DAEMON_COUNTER_MARKS_H_
#define HONE_DAEMON_COUNTER_MARKS_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace hone::counter {

// What the race check knows about one byte of memory or of a value. Marks follow the data through
// the kernel, as in a memory sanitizer.
struct Mark {
  uint8_t unwritten = 0;  // The bits that depend on memory which nothing had written.
  // Whether the byte depends on memory that a skipped work-group might have written, so that it may
  // have another value on the device.
  bool uncertain = false;
  uint16_t origin = 0;  // Where the unwritten bits came from, as MemoryMarks numbers origins.

  bool empty() const { return unwritten == 0 && !uncertain; }
  void Add(const Mark& other) {
    if (unwritten == 0) origin = other.origin;
    unwritten |= other.unwritten;
    uncertain = uncertain || other.uncertain;
  }
};

// One mark for each byte of a value, or no marks if all would be empty.
using Marks = absl::InlinedVector<Mark, 8>;
using MarksView = absl::Span<const Mark>;

// Returns the mark of a byte whose every bit depends on all of `marks`.
inline Mark Blend(MarksView marks) {
  Mark blend;
  for (const Mark& mark : marks) blend.Add(mark);
  if (blend.unwritten != 0) blend.unwritten = UINT8_MAX;
  return blend;
}

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MARKS_H_
