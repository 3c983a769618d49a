// The input is a CSV file with a row for each set of sizes. It is read as a list to tune, and as a
// recorded table to replay.

#include "core/base/text.h"
#include "core/range/range_replay.h"
#include "core/range/size_range.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzSizes(const std::string& input) {
  const absl::StatusOr<std::string> text = DecodeText("sizes", input);
  if (!text.ok()) return;
  const absl::StatusOr<v1::Range> list = ParseSizeList("sizes", *text);
  Require(list.ok() || absl::IsInvalidArgument(list.status()), "a bad list is invalid");
  if (list.ok()) {
    RequireSendable(*list);
    const auto range = ResolveRange(SmallStudy(v1::OBJECTIVE_TIME).workload(), {}, *list);
    for (size_t k = 0; range.ok() && k < range->rows.size(); ++k) {
      Require(Holds(range->spans, range->rows[k].values), "a range holds its sizes");
    }
  }
  const absl::StatusOr<RecordedTable> table = ParseRecordedTable("sizes", *text);
  const auto run = table.ok() ? ReplayRange(*table, *table, 12, 2, 0) : table.status();
  for (int row = 0; run.ok() && row < run->choices_size(); ++row) {
    Require(run->choices(row) < 0 || table->times[row][run->choices(row)] > 0, "a choice is valid");
  }
}

}  // namespace hone::fuzz
