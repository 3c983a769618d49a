// hone profile.

#include <functional>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/result_text.h"
#include "client/cli/shared_options.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

using Explanation = v1::GetProfileResponse;

std::string MillisText(double millis) { return TimeText(ToProto(absl::Milliseconds(millis))); }

std::string SourceText(v1::CostSource source) {
  if (source == v1::COST_SOURCE_MANIFEST) return "from [cost]";
  return source == v1::COST_SOURCE_COUNTER ? "as counted" : "unknown";
}

std::vector<Row> RooflineRows(const Explanation& profile) {
  if (!profile.has_roofline()) return {};
  const v1::RooflinePoint& point = profile.roofline();
  const auto of_peak = [](double achieved, double peak, const char* unit) {
    return absl::StrCat(Figure(achieved / 1e9), " of ", Figure(peak / 1e9), unit);
  };
  const bool has_flops = point.has_distance_to_ridge();
  return {{"bound", point.bound() == v1::BOUND_MEMORY ? "memory" : "compute"},
          {"efficiency", Figure(point.efficiency()) + "%"},
          {"bandwidth", of_peak(point.achieved_bandwidth(), point.peak_bandwidth(), " GB/s")},
          {"throughput",
           has_flops ? of_peak(point.achieved_throughput(), point.peak_throughput(), " GFLOP/s")
           : point.has_arithmetic_intensity() ? "no FLOPs"
                                              : "unknown"},
          {"intensity", point.has_arithmetic_intensity()
                            ? Figure(point.arithmetic_intensity()) + " FLOPs a byte"
                            : "unknown"},
          {"ridge",
           absl::StrCat(Figure(point.peak_flops() / point.peak_bandwidth()), " FLOPs a byte, in ",
                        LastWord(v1::Precision_Name(point.precision())))},
          {"cost", absl::StrCat("FLOPs ", SourceText(point.flops_source()), ", bytes ",
                                SourceText(point.bytes_source()))}};
}

std::vector<Row> StageRows(const Explanation& profile) {
  if (!profile.has_timings()) return {};
  const v1::StageTimings& stages = profile.timings();
  return {{"whole run", MillisText(stages.upload_ms() + stages.compute_ms())},
          {"upload", MillisText(stages.upload_ms())},
          {"compute", MillisText(stages.compute_ms())},
          {"kernels",
           stages.has_kernel_ms() ? MillisText(stages.kernel_ms()) : "the queue cannot profile"},
          {"bands", Count(stages.bands())}};
}

// Returns a row for each counter, named as in the protocol.
std::vector<Row> CountRows(const Explanation& profile) {
  if (!profile.has_execution_stats()) return {};
  const v1::ExecutionStats& counts = profile.execution_stats();
  std::vector<Row> rows;
  for (int number = 1; number <= v1::ExecutionStats::kFlopsFieldNumber; ++number) {
    const auto* const field = v1::ExecutionStats::descriptor()->FindFieldByNumber(number);
    rows.push_back({absl::StrReplaceAll(field->name(), {{"_", " "}}),
                    Count(v1::ExecutionStats::GetReflection()->GetInt64(counts, field))});
  }
  rows.push_back(
      {"method", absl::StrCat("waves of ", counts.wave_size(), ", ",
                              counts.sampled()
                                  ? "scaled up from " + Count(counts.sampled_workgroups(), "group")
                                  : "every group run")});
  return rows;
}

std::vector<Row> CandidateRows(const Explanation& profile) {
  const v1::PerformanceProfile& times = profile.best().profile();
  return {{"median", MedianText(times)}, {"samples", Count(times.sample_count())}};
}

// Appends a table with a column for each profile. Where `make_rows` gives no rows for a profile,
// the reason follows, from the profile's omissions under the key `field`.
void AddSection(const char* title, const char* field,
                const std::vector<const Explanation*>& profiles,
                const std::function<std::vector<Row>(const Explanation&)>& make_rows,
                std::string& text) {
  std::vector<Row> rows;
  std::string reasons;
  for (size_t column = 0; column < profiles.size(); ++column) {
    const Explanation& profile = *profiles[column];
    const std::vector<Row> profile_rows = make_rows(profile);
    rows.resize(std::max(rows.size(), profile_rows.size()), Row(2 + profiles.size()));
    for (size_t k = 0; k < profile_rows.size(); ++k) {
      rows[k][1] = profile_rows[k][0];
      rows[k][2 + column] = profile_rows[k][1];
    }
    if (!profile_rows.empty() || !profile.omissions().contains(field)) continue;
    absl::StrAppend(
        &reasons, "  absent",
        profiles.size() > 1 ? absl::StrCat(" for trial ", profile.best().trial_id()) : "", ": ",
        FirstLine(profile.omissions().at(field)), "\n");
  }
  if (profiles.size() > 1 && !rows.empty()) {
    rows.insert(rows.begin(), {"", "", absl::StrCat("trial ", profiles[0]->best().trial_id()),
                               absl::StrCat("trial ", profiles[1]->best().trial_id())});
  }
  absl::StrAppend(&text, "\n", title, "\n", rows.empty() ? "" : Table(rows), reasons);
}

std::string DeviceText(const Explanation& profile) {
  const v1::DevicePeaks& peaks = profile.peaks();
  std::vector<std::string> arithmetic;
  for (const v1::ArithmeticPeak& peak : peaks.arithmetic()) {
    arithmetic.push_back(
        absl::StrCat(LastWord(v1::Precision_Name(peak.precision())), " ", Figure(peak.gflops())));
  }
  return Table({{"", "memory",
                 absl::StrCat("read ", Figure(peaks.read_gbps()), ", copy ",
                              Figure(peaks.copy_gbps()), " GB/s")},
                {"", "arithmetic", absl::StrJoin(arithmetic, ", ") + " GFLOP/s"},
                {"", "transfers",
                 absl::StrCat("up ", Figure(peaks.upload_gbps()), ", down ",
                              Figure(peaks.download_gbps()), " GB/s")},
                {"", "all jobs", TotalsText(profile.device_stats())}});
}

std::string ProfileText(const v1::GetProfileResponse& response) {
  std::vector<const Explanation*> profiles = {&response};
  std::string text = BestText(response.study(), response.best());
  if (response.has_other()) {
    const v1::Best& other = profiles.emplace_back(&response.other())->best();
    const std::string name = absl::StrCat("trial ", other.trial_id());
    absl::StrAppend(&text, "\nBeside ", name, ", ", CandidateText(other.strategy(), other.params()),
                    "\n  speed-up in the same rounds: ",
                    SpeedupText(response.speedup_over_other(), name), "\n");
    AddSection("Each one's own profile, from other rounds", "", profiles, CandidateRows, text);
  }
  AddSection("Roofline", "roofline", profiles, RooflineRows, text);
  AddSection("From host to host", "timings", profiles, StageRows, text);
  AddSection("Execution counts", "execution_stats", profiles, CountRows, text);
  absl::StrAppend(&text, "\nDevice\n", DeviceText(response));
  for (const Explanation* profile : profiles) {
    if (profile->findings().empty()) continue;
    absl::StrAppend(
        &text, "\nFindings",
        profiles.size() > 1 ? absl::StrCat(" for trial ", profile->best().trial_id()) : "",
        "\n  - ", absl::StrJoin(profile->findings(), "\n  - "), "\n");
  }
  return text;
}

}  // namespace

absl::Status ProfileCommand(Command& command) {
  StudyOptions study;
  study.AddAll(command);
  std::optional<int64_t> trial;
  std::optional<int64_t> versus;
  bool refresh = false;
  command.add_option("--trial", trial, "Explain this one from `hone trials` instead");
  command.add_option("--versus", versus, "Compare it with this trial");
  command.add_flag("--refresh", refresh, "Measure again what is stored, the device's peaks too");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  v1::GetProfileRequest request;
  if (trial) request.set_trial_id(*trial);
  if (versus) request.set_other_trial_id(*versus);
  request.set_refresh(refresh);
  HONE_ASSIGN_OR_RETURN(const auto response, QueryStudy<v1::GetProfileResponse>(study, request));
  return command.Show(response, ProfileText(response));
}

}  // namespace hone::cli
