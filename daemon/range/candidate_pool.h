#ifndef HONE_DAEMON_RANGE_CANDIDATE_POOL_H_
#define HONE_DAEMON_RANGE_CANDIDATE_POOL_H_

#include <vector>

#include "daemon/range/size_visitor.h"

namespace hone {

// A space is far too large to be a table's columns, so these offer the search a part of it.

// Adds the default candidate, and the winners at the sizes nearest to some of the rows. Gives their
// columns.
absl::StatusOr<std::vector<int>> AddKnownCandidates(RangeRecord& record, const SizeVisitor& visitor,
                                                    ResultStore& store, Rng& rng);

// Adds random candidates of every strategy that are valid in each of `row_count` random rows, and
// those that differ in one parameter from the best there.
void AddNewCandidates(RangeRecord& record, const SizeVisitor& visitor, int row_count, Rng& rng);

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_CANDIDATE_POOL_H_
