// Reads T4 results as Kernel Tuner, KTT and the Benchmark Hub write them. See
// docs/reference/exchange.md.

#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/exchange/json.h"
#include "core/search/csv.h"
#include "core/search/recorded_rows.h"

namespace hone {
namespace {

constexpr double kDefaultUnitSeconds = 1e-3;

// Returns the unit in seconds, or nothing if none is given. The Benchmark Hub writes "miliseconds".
std::optional<double> UnitSeconds(const Json* unit) {
  if (unit == nullptr || unit->String().empty()) return std::nullopt;
  const std::string name = absl::AsciiStrToLower(unit->String());
  if (name == "s" || name == "seconds") return 1;
  if (name == "ms" || name == "milliseconds" || name == "miliseconds") return 1e-3;
  if (name == "us" || name == "µs" || name == "microseconds") return 1e-6;
  if (name == "ns" || name == "nanoseconds") return 1e-9;
  unit->Refuse("unknown ", unit->key, " \"", unit->String(), "\"; use s, ms, us or ns");
}

// Returns a number as it is, or the mean of an array.
double MeanTime(const Json& times) {
  double mean = times.kind == Json::Kind::kArray ? 0 : times.Number().as_double();
  for (const Json& time : times.items) {
    mean += time.Number().as_double() / static_cast<double>(times.items.size());
  }
  constexpr double kShortest = 1e-100;  // No unit can scale this to 0.
  if (!std::isfinite(mean) || mean < kShortest) {
    times.Refuse("the result is correct, but its time is not a positive number");
  }
  return mean;
}

class T4Reader {
 public:
  explicit T4Reader(const std::string& file_name) : rows_(file_name) {}

  void Add(const Json& result) {
    try {
      rows_.Add(result.line, ReadTrial(result));
    } catch (JsonError& error) {
      // The whole file may be one line, so the message also numbers the result.
      error.message = absl::StrCat("result ", rows_.rows().size(), ": ", error.message);
      throw;
    }
  }

  // Applies the file's time unit, which may come after its results.
  RecordedRows Finish(const Json& root) {
    if (root.Find("results") == nullptr) {
      root.Refuse(
          "this is not T4, since it lacks the key \"results\"",
          root.Find("ConfigurationSpace") != nullptr ? "; a T1 file holds no times" : "",
          root.Find("cache") != nullptr ? "; Kernel Tuner writes T4 with store_output_file" : "");
    }
    root.Require("results").Items();
    const Json* metadata = root.Find("metadata");
    const double unit = UnitSeconds(metadata != nullptr ? metadata->Find("timeunit") : nullptr)
                            .value_or(kDefaultUnitSeconds);
    for (const size_t row : without_unit_) *rows_.rows()[row].seconds *= unit;
    return std::move(rows_);
  }

 private:
  PastTrial ReadTrial(const Json& result) {
    PastTrial trial;
    const Json& configuration = result.Require("configuration");
    cells_ += configuration.Members().size() + 1;
    if (cells_ > kMaxCells) result.Refuse("the results have more than ", kMaxCells, " values");
    for (const Json& value : configuration.Members()) {
      if (value.key == kT4StrategyKey) {
        trial.strategy = value.String();
      } else if (!trial.params.emplace(RecordedName(value.key), RecordedValue(value.Text()))
                      .second) {
        value.Refuse("two parameters are named \"", value.key, "\" (case is ignored)");
      }
    }
    // Writers disagree on what "correctness" and the time of a failure are.
    const std::string& invalidity =
        result.Require("invalidity")
            .OneOf({"correct", "timeout", "compile", "runtime", "correctness", "constraints"});
    if (invalidity == "correct") trial.seconds = ReadTime(result);
    return trial;
  }

  double ReadTime(const Json& result) {
    const Json* times = nullptr;
    std::optional<double> unit;
    if (const Json* measurements = result.Find("measurements")) {
      for (const Json& measurement : measurements->Items()) {
        const Json* name = measurement.Find("name");
        if (name == nullptr || !absl::EqualsIgnoreCase(name->String(), "time")) continue;
        times = &measurement.Require("value");
        unit = UnitSeconds(measurement.Find("unit"));
      }
    }
    if (times == nullptr) times = result.Require("times").Find("runtimes");
    if (times == nullptr) result.Refuse("it has neither a measurement \"time\" nor runtimes");
    if (!unit) without_unit_.push_back(rows_.rows().size());
    return MeanTime(*times) * unit.value_or(1);
  }

  RecordedRows rows_;
  std::vector<size_t> without_unit_;
  size_t cells_ = 0;
};

}  // namespace

absl::StatusOr<RecordedRows> ParseT4Rows(const std::string& file_name,
                                         const std::string& json_text) {
  T4Reader reader(file_name);
  try {
    return reader.Finish(
        ParseJson(json_text, {"results", [&](const Json& result) { reader.Add(result); }}));
  } catch (const JsonError& error) {
    return Invalid(file_name, ":", error.line, ": ", error.message);
  }
}

}  // namespace hone
