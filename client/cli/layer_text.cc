#include "client/cli/layer_text.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/format.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

constexpr int kMostLayerRows = 40;

std::string LayerTable(std::vector<Row> rows) {
  const auto hidden = std::ssize(rows) - 1 - kMostLayerRows;
  if (hidden <= 0) return Table(rows);
  rows.resize(1 + kMostLayerRows);
  return absl::StrCat(Table(rows), "and ", Count(hidden), " more, which --json lists\n");
}

std::string StateText(const v1::WatchedLaunch& launch) {
  switch (launch.state()) {
    case v1::LAUNCH_STATE_TUNED:
      return absl::StrCat(
          "work-groups of ", absl::StrJoin(launch.local_size(), "x"),
          launch.has_speedup() ? ", " + Figure(launch.speedup()) + "× faster" : ", pinned");
    case v1::LAUNCH_STATE_NO_GAIN:
      return "its search found no size that clearly beats the driver's choice";
    case v1::LAUNCH_STATE_TUNING:
      return "being tuned";
    case v1::LAUNCH_STATE_NOTED:
      return "hot; the next run captures it";
    default:
      return "left alone";
  }
}

}  // namespace

std::string ReportText(const v1::RecordReport& report) {
  if (report.kernels().empty()) return "hone: no kernel was launched\n";
  const v1::DeviceStats& stats = report.device_stats();
  const absl::Duration total = std::max(FromProto(stats.total_kernel_time()), absl::Nanoseconds(1));
  std::vector<Row> rows = {{"kernel", "time", "share", "launches", "workload"}};
  for (const v1::RecordedKernel& kernel : report.kernels()) {
    const double percent = 100 * absl::FDivDuration(FromProto(kernel.total_time()), total);
    rows.push_back({kernel.name(), TimeText(kernel.total_time()), Figure(percent) + "%",
                    Count(kernel.launch_count()),
                    kernel.reason().empty() ? kernel.workload_path() : "none: " + kernel.reason()});
  }
  return absl::StrCat("hone: ", TotalsText(stats), "\n", LayerTable(std::move(rows)));
}

std::string ReportText(const v1::RunReport& report) {
  if (report.launches().empty()) {
    return "hone: nothing to tune: no hot launch left its work-group size to the driver\n";
  }
  std::vector<Row> rows = {{"kernel", "global", "launches", "tuned", "workload", "state"}};
  int64_t tuned_count = 0;
  for (const v1::WatchedLaunch& launch : report.launches()) {
    tuned_count += launch.tuned_launch_count();
    const std::string cause = FirstLine(launch.detail());
    rows.push_back(
        {launch.kernel(),
         launch.global_size().empty() ? "other" : absl::StrJoin(launch.global_size(), "x"),
         Count(launch.launch_count()), Count(launch.tuned_launch_count()),
         launch.workload().empty() ? "-" : launch.workload(),
         StateText(launch) + (cause.empty() ? "" : ": " + cause)});
  }
  std::string gain = tuned_count == 0 ? "nothing gained" : "applied pinned work-group sizes";
  if (FromProto(report.time_saved()) > absl::ZeroDuration()) {
    gain = "saved about " + TimeText(report.time_saved()) + " of device time";
  }
  return absl::StrCat("hone: ", gain, " in a run of ", TimeText(report.wall_time()), "\n",
                      LayerTable(std::move(rows)));
}

}  // namespace hone::cli
