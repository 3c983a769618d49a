#ifndef HONE_CORE_RANGE_RANGE_REPLAY_H_
#define HONE_CORE_RANGE_RANGE_REPLAY_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/range/size_table.h"
#include "hone/v1/replay.pb.h"

namespace hone {

// Runs the range search on `table`, of which it reads at most `cell_limit` times, and has its
// selector choose for each row of `asked`. Of that table it reads only where each candidate is
// valid. Where no member is, the choice is the first valid candidate, as the daemon's would be.
// Pure.
absl::StatusOr<v1::ReplayRun> ReplayRange(const RecordedTable& table, const RecordedTable& asked,
                                          int cell_limit, int keep, uint64_t seed);

}  // namespace hone

#endif  // HONE_CORE_RANGE_RANGE_REPLAY_H_
