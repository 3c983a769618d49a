#ifndef HONE_DAEMON_COUNTER_SAMPLING_H_
#define HONE_DAEMON_COUNTER_SAMPLING_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "absl/time/time.h"
#include "hone/v1/explanation.pb.h"

namespace hone::counter {

// A launch's work-groups, numbered in order. Deadlines are on the clock of ProcessorTime().
struct Grid {
  int64_t count = 0;
  // Runs one work-group and returns its counts, or nullopt if it did not reach its end.
  std::function<std::optional<v1::ExecutionStats>(int64_t index, absl::Duration deadline)> run;
  // Whether a fault has made it pointless to run more.
  std::function<bool()> has_failed;
};

// Each function below runs some work-groups until about `deadline`, adds their counts to `total`,
// and returns whether it ran all those that it needs.

// Runs all work-groups in order. Gives up early if their pace shows that far too many remain.
bool RunAll(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total);

// Runs the first and the last work-group.
bool RunEnds(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total);

// Runs all in order if their pace allows that by `last_deadline`. Otherwise it runs the first few,
// the last, and an even spread of those between, and returns false.
bool RunSpread(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total);

// Runs the first work-group, which may take until `last_deadline`, and more in order while all
// might fit. Then it runs the last and an even spread of the rest, and scales up the spread's
// counts.
bool RunSample(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SAMPLING_H_
