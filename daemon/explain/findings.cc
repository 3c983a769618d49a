#include "daemon/explain/findings.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/durations.h"

namespace hone {
namespace {

constexpr size_t kMostFindings = 5;
constexpr double kNearPeakPercent = 85;
constexpr double kAbovePeakPercent = 105;
// Starting and ending a kernel takes a GPU about 5 µs, and a CPU's threads longer.
constexpr absl::Duration kShortRun = absl::Microseconds(20);

using Sentences = std::vector<std::string>;

double Ratio(int64_t part, int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

void AddRooflineFindings(const v1::GetProfileResponse& profile, Sentences& findings) {
  const v1::RooflinePoint& point = profile.roofline();
  const bool memory_bound = point.bound() == v1::BOUND_MEMORY;
  const double percent = point.efficiency();
  std::string advice =
      absl::StrFormat("at most %.*f× is left to gain", percent > 10 ? 1 : 0, 100 / percent);
  if (percent >= kNearPeakPercent) advice = "little left to gain";
  if (memory_bound && point.bytes_source() == v1::COST_SOURCE_COUNTER) {
    advice = "that counts every load, cached or not; state the bytes in [cost] for a true figure";
  } else if (!point.has_arithmetic_intensity() && percent < kNearPeakPercent) {
    findings.push_back(
        absl::StrFormat("at %.1f%% of the peak bandwidth; its FLOPs are unknown, so it may be "
                        "compute-bound: state them in [cost]",
                        percent));
    return;
  } else if (percent > kAbovePeakPercent) {
    advice = memory_bound ? "a cache holds much of the data, or [cost] overstates the bytes"
                          : "it does less arithmetic than was counted or stated";
  }
  findings.push_back(absl::StrFormat("%s-bound at %.*f%% of peak: %s",
                                     memory_bound ? "memory" : "compute", percent < 10 ? 1 : 0,
                                     percent, advice));
}

void AddCountFindings(const v1::GetProfileResponse& profile, Sentences& findings) {
  const v1::ExecutionStats& counts = profile.execution_stats();
  const v1::Plan& plan = profile.best().plan();
  int64_t input_bytes = 0;
  for (const v1::Buffer& buffer : plan.buffers()) {
    if (buffer.role() != v1::BUFFER_ROLE_OUT) input_bytes += buffer.size_bytes();
  }
  for (const v1::Buffer& scratch : plan.scratch()) input_bytes += scratch.size_bytes();
  if (const double loads = Ratio(counts.device_load_bytes(), input_bytes); loads >= 2) {
    findings.push_back(
        absl::StrFormat("loads %.*f× the bytes it needs: reuse them in registers or local memory",
                        loads < 10 ? 1 : 0, loads));
  }
  const int units = profile.study().device().compute_units();
  if (counts.workgroups_executed() < int64_t{units} * plan.launches_size()) {
    findings.push_back(absl::StrFormat("its work-groups (%d) are too few for %d compute units",
                                       counts.workgroups_executed(), units));
  }
  if (const double share = Ratio(counts.atomic_ops(), counts.instructions_executed());
      share > 0.02) {
    findings.push_back(
        absl::StrFormat("%.0f%% of its instructions are atomics, which take turns", 100 * share));
  }
  if (const double share = Ratio(counts.divergent_branches(), counts.control_ops()); share > 0.1) {
    findings.push_back(absl::StrFormat(
        "a wave's lanes disagree at %.0f%% of its branches, jumps and returns", 100 * share));
  }
  const double arithmetic = Ratio(counts.float_ops(), counts.instructions_executed());
  if (profile.roofline().bound() == v1::BOUND_COMPUTE && arithmetic < 0.5) {
    findings.push_back(
        absl::StrFormat("only %.0f%% of its instructions are floating-point", 100 * arithmetic));
  }
}

void AddStageFindings(const v1::StageTimings& stages, Sentences& findings) {
  const double whole_ms = stages.upload_ms() + stages.compute_ms();
  if (!stages.has_kernel_ms() || 2 * stages.kernel_ms() > whole_ms) return;
  findings.push_back(absl::StrFormat(
      "kernels are only %.*f%% of a run from host to host: %s",
      10 * stages.kernel_ms() < whole_ms ? 1 : 0, 100 * stages.kernel_ms() / whole_ms,
      stages.bands() > 1 ? "moving the data bounds it"
                         : "keep the data on the device, or send it in bands"));
}

}  // namespace

std::vector<std::string> ListFindings(const v1::GetProfileResponse& profile) {
  Sentences findings;
  const v1::PerformanceProfile& times = profile.best().profile();
  if (times.shared_sample_count() > 0) {
    findings.emplace_back("another process was using the device, so its times may be too long");
  }
  if (profile.has_roofline()) AddRooflineFindings(profile, findings);
  const bool has_room = !profile.has_roofline() ||
                        profile.roofline().efficiency() < kNearPeakPercent ||
                        profile.roofline().bytes_source() == v1::COST_SOURCE_COUNTER;
  if (has_room && times.has_median_time() && FromProto(times.median_time()) < kShortRun) {
    findings.emplace_back(
        "so short a run is mostly the cost of launching: batch more work into it");
  }
  if (has_room && profile.has_execution_stats()) AddCountFindings(profile, findings);
  if (2 * times.throttled_sample_count() > times.sample_count()) {
    findings.emplace_back("the device was holding its clocks down for power or heat");
  }
  findings.resize(std::min(findings.size(), kMostFindings - 1));
  if (profile.has_timings()) AddStageFindings(profile.timings(), findings);
  return findings;
}

}  // namespace hone
