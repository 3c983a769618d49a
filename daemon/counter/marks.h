#ifndef HONE_DAEMON_COUNTER_MARKS_H_
#define HONE_DAEMON_COUNTER_MARKS_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"

namespace hone::counter {

// What the check knows about one byte of a value, besides its contents.
struct Mark {
  uint8_t unwritten = 0;  // The bits that depend on memory which nothing had written.
  // Whether it depends on memory that a skipped work-group might have written, so that the device
  // may have another value.
  bool uncertain = false;
  uint16_t origin = 0;  // Of the unwritten bits, as the tracker numbers them.

  bool empty() const { return unwritten == 0 && !uncertain; }
  void Add(const Mark& other) {
    if (unwritten == 0) origin = other.origin;
    unwritten |= other.unwritten;
    uncertain = uncertain || other.uncertain;
  }
};

// One for each byte of a value, or none at all if each would be empty.
using Marks = absl::InlinedVector<Mark, 8>;
using MarksView = absl::Span<const Mark>;

// The mark of a byte of which every bit depends on all of these.
inline Mark Blend(MarksView marks) {
  Mark blend;
  for (const Mark& mark : marks) blend.Add(mark);
  if (blend.unwritten != 0) blend.unwritten = UINT8_MAX;
  return blend;
}

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MARKS_H_
