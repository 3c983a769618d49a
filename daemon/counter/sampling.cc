#include "daemon/counter/sampling.h"

#include <numbers>
#include <numeric>

#include "core/workload/counts.h"
#include "daemon/counter/work_group_runner.h"

namespace hone::counter {
namespace {

bool RunInto(const Grid& grid, int64_t index, absl::Duration deadline, v1::ExecutionStats& total) {
  const std::optional<v1::ExecutionStats> stats = grid.run(index, deadline);
  if (stats) AddCounts(*stats, total);
  return stats.has_value();
}

// Returns a stride that visits each of `count` places once, and is evenly spread at every step.
int64_t GoldenStride(int64_t count) {
  auto stride = static_cast<int64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

// The first work-groups run slowly, so the pace is judged only after an eighth of the time.
constexpr int kWarmUpDivisor = 8;

// Whether all work-groups would end by `limit`, at the pace of the `done` run since `start`.
bool AllWouldFit(const Grid& grid, int64_t done, absl::Duration start, absl::Duration deadline,
                 absl::Duration limit) {
  const absl::Duration spent = ProcessorTime() - start;
  return done == 0 || spent < (deadline - start) / kWarmUpDivisor ||
         start + spent * (static_cast<double>(grid.count) / static_cast<double>(done)) <= limit;
}

}  // namespace

bool RunAll(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total) {
  const absl::Duration start = ProcessorTime();
  for (int64_t index = 0; index < grid.count; ++index) {
    if (!AllWouldFit(grid, index, start, deadline, deadline + (deadline - start))) return false;
    if (!RunInto(grid, index, deadline, total)) return false;
  }
  return true;
}

bool RunEnds(const Grid& grid, absl::Duration deadline, v1::ExecutionStats& total) {
  return RunInto(grid, 0, deadline, total) &&
         (grid.count == 1 || RunInto(grid, grid.count - 1, deadline, total));
}

bool RunSpread(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total) {
  const absl::Duration start = ProcessorTime();
  int64_t ended = 0;
  int64_t next = 0;
  for (; next < grid.count && !grid.has_failed() &&
         AllWouldFit(grid, next, start, deadline, last_deadline);
       ++next) {
    ended += RunInto(grid, next, last_deadline, total) ? 1 : 0;
  }
  if (next == grid.count || grid.has_failed()) return ended == grid.count;
  ended += RunInto(grid, grid.count - 1, last_deadline, total) ? 1 : 0;
  const int64_t rest = grid.count - 1 - next;
  const int64_t stride = rest > 0 ? GoldenStride(rest) : 0;
  for (int64_t k = 0, place = rest / 2;
       k < rest && !grid.has_failed() && ProcessorTime() < deadline;
       ++k, place = (place + stride) % rest) {
    ended += RunInto(grid, next + place, deadline, total) ? 1 : 0;
  }
  return ended == grid.count;
}

bool RunSample(const Grid& grid, absl::Duration deadline, absl::Duration last_deadline,
               v1::ExecutionStats& total) {
  const absl::Duration start = ProcessorTime();
  std::optional<v1::ExecutionStats> latest = grid.run(0, last_deadline);
  if (!latest) return false;
  AddCounts(*latest, total);
  absl::Duration pace = ProcessorTime() - start;
  // Run in order while all may fit, since a work-group may wait for those before it.
  int64_t next = 1;
  for (absl::Duration now;
       next < grid.count && (now = ProcessorTime()) + pace * (grid.count - next) <= deadline;
       ++next) {
    const std::optional<v1::ExecutionStats> stats = grid.run(next, deadline);
    if (!stats) break;
    latest = stats;
    AddCounts(*latest, total);
    pace = (pace + ProcessorTime() - now) / 2;
  }
  // Later work-groups may be far slower, so one that has begun may overrun by the whole budget.
  const auto run = [&](int64_t index, v1::ExecutionStats& into) {
    return ProcessorTime() + pace <= deadline &&
           RunInto(grid, index, deadline + (deadline - start), into);
  };
  int64_t rest = grid.count - next;
  if (rest > 0 && run(grid.count - 1, total)) --rest;
  if (rest == 0) return true;

  v1::ExecutionStats sample;
  const int64_t stride = GoldenStride(rest);
  for (int64_t place = rest / 2;
       sample.workgroups_executed() < rest && run(next + place, sample);) {
    place = (place + stride) % rest;
  }
  if (sample.workgroups_executed() == 0) {
    sample = *latest;
    sample.set_sampled_workgroups(0);
    sample.set_sampled(true);
  }
  AddCounts(sample, total,
            static_cast<double>(rest) / static_cast<double>(sample.workgroups_executed()));
  return true;
}

}  // namespace hone::counter
