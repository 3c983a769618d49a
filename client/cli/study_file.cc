#include "client/cli/study_file.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/search/csv.h"
#include "core/search/recorded_rows.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

using nlohmann::json;

double InMilliseconds(const google::protobuf::Duration& time) {
  constexpr double kNanosecondsPerMillisecond = 1e6;
  return static_cast<double>(absl::ToInt64Nanoseconds(FromProto(time))) /
         kNanosecondsPerMillisecond;
}

std::string T4Timestamp(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%E6S%Ez", FromProto(time), absl::UTCTimeZone());
}

const char* T4Invalidity(v1::TrialStatus status) {
  switch (status) {
    case v1::TRIAL_STATUS_OK:
      return "correct";
    case v1::TRIAL_STATUS_BUILD_FAILED:
      return "compile";
    case v1::TRIAL_STATUS_TIMED_OUT:
      return "timeout";
    case v1::TRIAL_STATUS_LAUNCH_FAILED:
    case v1::TRIAL_STATUS_CRASHED:
      return "runtime";
    default:
      return "correctness";
  }
}

// A parameter's value becomes a JSON number only if reading that back gives the same text.
json T4Value(const std::string& text) {
  const expr::Value value = expr::Value::FromText(text);
  if (!value.is_number() || value.Text() != text) return text;
  return value.is_int() ? json(value.as_int()) : json(value.as_double());
}

json T4Result(const v1::Study& study, const v1::Trial& trial) {
  json result;
  result["timestamp"] = T4Timestamp(trial.end_time());
  json& configuration = result["configuration"] = json::object();
  for (const auto& [name, text] : trial.params()) configuration[name] = T4Value(text);
  if (study.workload().strategies_size() > 1) configuration[kT4StrategyKey] = trial.strategy();
  json& times = result["times"];
  times["compilation"] = times["compilation_time"] = InMilliseconds(trial.build_time());
  json& runtimes = times["runtimes"] = json::array();
  for (const v1::Sample& sample : trial.samples()) {
    if (const double time = InMilliseconds(sample.time()); time > 0) runtimes.push_back(time);
  }
  const bool passed = trial.status() == v1::TRIAL_STATUS_OK;
  result["invalidity"] = T4Invalidity(trial.status());
  result["correctness"] = passed ? 1 : 0;
  result["objectives"].push_back(RulesOf(study.objective()).Describe().score_name);
  json& measurements = result["measurements"] = json::array();
  const auto measure = [&](const char* name, double value, const char* unit) {
    json& measurement = measurements.emplace_back();
    measurement["name"] = name;
    measurement["value"] = value;
    measurement["unit"] = unit;
  };
  if (passed) {
    measure("time", InMilliseconds(trial.profile().median_time()), "ms");
    if (trial.profile().has_energy())
      measure("energy", trial.profile().energy().median_joules(), "J");
  } else {
    result["status"] = StatusText(trial.status());
    result["detail"] = FirstLine(trial.detail());
  }
  return result;
}

json T4Metadata(const v1::ListTrialsResponse& listed) {
  const v1::Study& study = listed.study();
  json metadata;
  metadata["timeunit"] = "milliseconds";
  metadata["compute_api"] = "OpenCL";
  metadata["platform"] = study.device().platform();
  metadata["device"] = study.device().name();
  metadata["driver"] = study.device().driver_version();
  metadata["tuner"] = "Hone " HONE_VERSION;
  metadata["workload"] = study.workload().name();
  metadata["objective"] = v1::Objective_Name(study.objective());
  metadata["cache_mode"] = v1::CacheMode_Name(study.cache_mode());
  json& sizes = metadata["sizes"] = json::object();
  for (const auto& [name, value] : study.sizes()) sizes[name] = value;
  if (!listed.trials().empty()) metadata["timestamp"] = T4Timestamp(listed.trials(0).end_time());
  return metadata;
}

}  // namespace

std::string StudyAsT4(const v1::ListTrialsResponse& study) {
  const auto append = [&](std::string* out, const v1::Trial& trial) {
    *out += T4Result(study.study(), trial).dump();
  };
  // Each result has a line of its own, which suits grep and diff.
  return absl::StrCat("{\"schema_version\":\"1.0.0\",\n\"metadata\":", T4Metadata(study).dump(),
                      ",\n\"results\":[\n", absl::StrJoin(study.trials(), ",\n", append), "\n]}\n");
}

absl::StatusOr<std::string> StudyAsCsv(const v1::ListTrialsResponse& study) {
  std::map<std::string, std::string> headers;  // Keyed by the names that Hone's reader will use.
  for (const v1::Trial& trial : study.trials()) {
    for (const auto& [name, text] : trial.params()) {
      headers.emplace(RecordedName(name), ParameterHeader(name));
    }
  }
  const bool has_energy =
      RulesOf(study.study().objective()).Measure().quantity == Quantity::kEnergy;
  std::string table = "strategy";
  for (const auto& [name, header] : headers) absl::StrAppend(&table, ",", header);
  absl::StrAppend(&table, ",time_ms,status,compile_ms", has_energy ? ",energy_j\n" : "\n");
  for (const v1::Trial& trial : study.trials()) {
    std::map<std::string, std::string> cells;
    for (const auto& [name, text] : trial.params()) {
      if (cells.emplace(RecordedName(name), CsvCell(text)).second) continue;
      return Invalid("two parameters differ from ", RecordedName(name),
                     " only in case, which a CSV header ignores; rename one");
    }
    table += CsvCell(trial.strategy());
    for (const auto& [name, header] : headers) absl::StrAppend(&table, ",", cells[name]);
    const auto measured = [&](double value) {
      return trial.status() == v1::TRIAL_STATUS_OK ? expr::Value(value).Text() : "";
    };
    absl::StrAppend(&table, ",", measured(InMilliseconds(trial.profile().median_time())), ",",
                    absl::AsciiStrToLower(StatusText(trial.status())), ",",
                    expr::Value(InMilliseconds(trial.build_time())).Text());
    if (has_energy)
      absl::StrAppend(&table, ",", measured(trial.profile().energy().median_joules()));
    table += "\n";
  }
  // Without a byte order mark, Excel takes UTF-8 for the local code page.
  return std::ranges::all_of(table, absl::ascii_isascii) ? table : "\xEF\xBB\xBF" + table;
}

}  // namespace hone::cli
