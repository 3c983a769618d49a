#ifndef HONE_DAEMON_RANGE_ADMISSION_H_
#define HONE_DAEMON_RANGE_ADMISSION_H_

#include <functional>
#include <vector>

#include "daemon/range/size_visitor.h"

namespace hone {

// Gives a visit for each variant of `columns` that has not run in any row. With those made, its
// race check runs beside the others, and does not hold up the device later.
std::vector<Visit> VisitsForUnseenVariants(RangeRecord& record, const std::vector<int>& columns);

// Gives a finalist's rechecks and race check to each of `columns` that has not had them, and bars
// those that fail from the search. Says whether all have passed. `before_each` is given the columns
// done and their total.
absl::StatusOr<bool> VerifyNewMembers(RangeRecord& record, SizeVisitor& visitor, JobDevice& device,
                                      const std::vector<int>& columns,
                                      const std::function<absl::Status(int, int)>& before_each);

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_ADMISSION_H_
