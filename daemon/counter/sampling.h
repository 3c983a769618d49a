#ifndef HONE_DAEMON_COUNTER_SAMPLING_H_
#define HONE_DAEMON_COUNTER_SAMPLING_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/time/time.h"
#include "hone/v1/explanation.pb.h"

namespace hone::counter {

// A launch's work-groups. Times are on the clock of ProcessorTime().
struct Grid {
  int64_t count = 0;
  // The counts of one, or nothing if it did not run to its end.
  std::function<std::optional<v1::ExecutionStats>(int64_t index, absl::Duration deadline)> run;
  // Whether a fault has made it pointless to run more.
  std::function<bool()> has_failed;
};

// Each runs some of the work-groups until about `deadline`, adds their counts to `total`, and says
// whether it got through those that it must.

// All, in order. It gives up early if their pace shows that they are far too many.
bool RunAll(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total);

// The first and the last.
bool RunEnds(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total);

// All in order, if their pace allows that by `last_deadline`. Else the first few, the last, and an
// even spread of those between. True only if all ran.
bool RunSpread(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total);

// The first, which may take until `last_deadline`, and more in order while their pace would allow
// all. Then the last, and an even spread of those between, which alone are scaled up.
bool RunSample(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SAMPLING_H_
