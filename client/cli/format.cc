#include "client/cli/format.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/durations.h"
#include "core/objective/objective.h"
#include "core/range/spans.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

// Counts characters, and so not UTF-8's continuation bytes.
size_t Width(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// `value` is in the first of `units`, each of which is 1,000 times the one before.
std::string ScaledText(double value, const std::vector<const char*>& units) {
  size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return Figure(value) + units[unit];
}

}  // namespace

std::string Count(uint64_t count) {
  return count < 1000 ? absl::StrCat(count)
                      : absl::StrFormat("%s,%03d", Count(count / 1000), count % 1000);
}

std::string Count(uint64_t count, const std::string& noun) {
  return absl::StrCat(Count(count), " ", noun, count == 1 ? "" : "s");
}

std::string Figure(double value) {
  if (value >= 99.95 && value < 1e18) return Count(std::llround(value));
  return value >= 1 ? absl::StrFormat("%#.3g", value) : absl::StrFormat("%.3g", value);
}

std::string TimeText(const google::protobuf::Duration& time) {
  return ScaledText(absl::ToDoubleNanoseconds(FromProto(time)), {" ns", " µs", " ms", " s"});
}

std::string EnergyText(double joules) { return ScaledText(joules * 1e6, {" µJ", " mJ", " J"}); }

std::string MedianText(const v1::PerformanceProfile& profile) {
  return profile.has_energy() ? EnergyText(profile.energy().median_joules())
                              : TimeText(profile.median_time());
}

std::string SizedName(const std::string& name,
                      const google::protobuf::Map<std::string, int64_t>& sizes) {
  std::string text = name;
  for (const auto& [size, value] : Sizes(sizes.begin(), sizes.end())) {
    absl::StrAppend(&text, text.empty() ? "" : " ", size, "=", value);
  }
  return text;
}

std::string RangeName(const std::string& name,
                      const google::protobuf::Map<std::string, v1::Span>& spans) {
  std::string text = name;
  for (const auto& [size, span] : std::map<std::string, v1::Span>(spans.begin(), spans.end())) {
    absl::StrAppend(&text, " ", size, "=", SpanText(span));
  }
  return text;
}

std::string JobSubject(const v1::Job& job) {
  if (!job.has_range()) return SizedName(job.workload_name(), job.study().sizes());
  if (!job.range().spans().empty()) return RangeName(job.workload_name(), job.range().spans());
  const int count = job.range().listed_size();
  return job.workload_name() + " at " +
         (count > 0 ? Count(count, "listed size") : "its clients' sizes");
}

std::string StudyText(const v1::Study& study) {
  const ObjectiveRules& objective = RulesOf(study.objective());
  const bool chose_warm =
      objective.Measure().may_flush_caches && study.cache_mode() == v1::CACHE_MODE_WARM;
  return absl::StrCat(SizedName(study.workload().name(), study.sizes()),
                      study.dataset().empty() ? "" : ", dataset " + study.dataset() + ",", " on ",
                      study.device().name(), objective.Describe().study_suffix,
                      chose_warm ? ", warm caches" : "");
}

std::string TrialText(const v1::Trial& trial) {
  return CandidateText(trial.strategy(), trial.params());
}

std::string LastWord(const std::string& enum_name) {
  return absl::AsciiStrToLower(enum_name.substr(enum_name.rfind('_') + 1));
}

std::string CandidateCount(uint64_t count, bool estimated) {
  if (count == UINT64_MAX) return "more than " + Count(count, "candidate");
  return (estimated ? "about " : "") + Count(count, "candidate");
}

std::string SpeedupText(const v1::Speedup& speedup, const std::string& other) {
  if (speedup.verdict() == v1::VERDICT_TIE) return "none: a tie with " + other;
  std::string text = absl::StrCat(Figure(speedup.ratio()), "× over ", other);
  if (speedup.has_lower()) {
    absl::StrAppend(&text, " (", Figure(speedup.lower()), "× to ", Figure(speedup.upper()), "×)");
  }
  return text;
}

std::string TotalsText(const v1::DeviceStats& stats) {
  std::string text = absl::StrCat(Count(stats.kernel_launches()), " launches in ",
                                  TimeText(stats.total_kernel_time()));
  if (stats.has_gpu_utilization())
    absl::StrAppend(&text, " (", Figure(stats.gpu_utilization()), "% of the time)");
  if (stats.has_memory_bandwidth_utilization()) {
    absl::StrAppend(&text, " at ", Figure(stats.memory_bandwidth_utilization()),
                    "% of the peak bandwidth");
  }
  return absl::StrCat(text, "; transfers ", TimeText(stats.memory_transfer_time()));
}

std::string Table(const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], Width(row[k]));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (size_t k = 0; k < row.size(); ++k) {
      absl::StrAppend(&line, row[k], std::string(widths[k] + 2 - Width(row[k]), ' '));
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

}  // namespace hone::cli
