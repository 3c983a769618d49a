#ifndef HONE_DAEMON_RANGE_TRUST_H_
#define HONE_DAEMON_RANGE_TRUST_H_

#include <functional>

#include "daemon/range/size_visitor.h"

namespace hone {

// Checks the portfolio's members at the range's awkward sizes, and gives a hone.v1.Trust to each
// that passes at all of them. It skips members that have failed, or have been checked for this very
// range. `before_visit` is given the visits done and their total. The portfolio must be published
// afterwards.
absl::Status CheckInRange(RangeRecord& record, SizeVisitor& visitor,
                          const std::function<absl::Status(int, int)>& before_visit);

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_TRUST_H_
