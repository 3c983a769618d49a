#ifndef HONE_DAEMON_COUNTER_PROPAGATION_H_
#define HONE_DAEMON_COUNTER_PROPAGATION_H_

#include <cstddef>

#include "daemon/counter/instruction_info.h"
#include "daemon/counter/marks.h"

namespace hone::counter {

// An operand of an instruction that one work-item has just executed.
struct MarkedValue {
  oclgrind::TypedValue value;
  MarksView marks;
};

// Returns the marks of the result of an instruction that touches no memory. Bits that cannot change
// the result pass on no mark: the unselected side of a select, bits that are masked or shifted out,
// and a vector's other elements. A float times zero keeps its marks, since it may be a NaN.
Marks Propagate(const InstructionInfo& info, absl::Span<const MarkedValue> operands);

// The marks that an atomic built-in leaves in memory that had the marks `held`.
Marks PropagateAtomic(const InstructionInfo& info, MarksView held,
                      absl::Span<const MarkedValue> operands, size_t size_bytes);

// The marks of `count` elements after their conversion to `size_bytes` in all.
Marks Resize(MarksView marks, size_t count, size_t size_bytes);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_PROPAGATION_H_
