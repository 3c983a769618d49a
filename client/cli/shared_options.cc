#include "client/cli/shared_options.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/daemon_control.h"
#include "client/rpc/local_workload.h"
#include "core/base/durations.h"
#include "core/base/text.h"
#include "core/range/selector.h"
#include "core/range/size_table.h"

namespace hone::cli {
namespace {

absl::StatusOr<int64_t> ParseWholeNumber(const std::string& where, const std::string& text) {
  HONE_ASSIGN_OR_RETURN(expr::Expression expression, At(where, expr::Expression::Parse(text, {})));
  return Formula{std::move(expression), where}.Count({}, INT64_MIN);
}

absl::StatusOr<v1::Span> ParseSpan(const std::string& where, const std::string& text) {
  const std::vector<std::string> ends = absl::StrSplit(text, absl::MaxSplits("..", 1));
  const std::vector<std::string> rest = absl::StrSplit(ends[1], absl::MaxSplits(':', 1));
  if (ends[0].empty() || rest[0].empty() || rest[0][0] == '.' || rest.back().empty()) {
    return Invalid(where, ": write LOW..HIGH or LOW..HIGH:STEP, as in --size n=256..8192:256");
  }
  HONE_ASSIGN_OR_RETURN(const int64_t low, ParseWholeNumber(where, ends[0]));
  HONE_ASSIGN_OR_RETURN(const int64_t high, ParseWholeNumber(where, rest[0]));
  HONE_ASSIGN_OR_RETURN(const int64_t step,
                        ParseWholeNumber(where, rest.size() > 1 ? rest[1] : "1"));
  if (step < 1) return Invalid(where, ": the step must be at least 1");
  v1::Span span;
  span.set_low(low);
  span.set_high(high);
  span.set_step(step);
  return span;
}

absl::StatusOr<google::protobuf::Duration> ParseTime(const char* flag, const std::string& text) {
  absl::Duration time;
  if (absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time))
    return ToProto(time);
  return Invalid(flag, " ", text, ": write a time such as 500ms, 30s or 2m");
}

void AddSizeAndDeviceOptions(CLI::App& command, StudyOptions& options) {
  options.AddSizeOption(command, "Override a size: --size n=2**20");
  command.add_option("--device", options.device, "An index, gpu, cpu, or part of a name");
}

void AddVariantOptions(CLI::App& command, StudyOptions& options) {
  command.add_option("--dataset", options.dataset, "One of the manifest's datasets")
      ->type_name("NAME");
  command.add_flag("--warm", options.warm, "The study whose samples do not flush the caches");
  options.AddObjectiveOption(command, "What to rank candidates by");
}

}  // namespace

void StudyOptions::AddWorkloadOptions(CLI::App& command) {
  command
      .add_option(
          "WORKLOAD", workload,
          "A built-in or registered name, a manifest, a T1 file, or a folder with workload.toml")
      ->required();
  AddSizeAndDeviceOptions(command, *this);
  AddDialectOption(command, dialect);
}

void StudyOptions::AddAll(CLI::App& command) {
  AddWorkloadOptions(command);
  AddVariantOptions(command, *this);
}

void StudyOptions::AddSelectorOptions(CLI::App& command) {
  AddSizeAndDeviceOptions(command, *this);
  AddVariantOptions(command, *this);
}

void StudyOptions::AddSizeOption(CLI::App& command, const char* description) {
  command.add_option("--size", sizes, description)
      ->type_name("NAME=VALUE")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void StudyOptions::AddObjectiveOption(CLI::App& command, const char* description) {
  command.add_option("--objective", objective, absl::StrCat(description, " [", objective, "]"))
      ->check(CLI::IsMember(ObjectivesByName()));
}

absl::StatusOr<v1::StudySelector> StudyOptions::ParseSelector(v1::Range* range) const {
  HONE_ASSIGN_OR_RETURN(const Sizes values, ParseSizes(sizes, range));
  v1::StudySelector study;
  study.mutable_sizes()->insert(values.begin(), values.end());
  study.set_device(ValidUtf8(device.value_or("")));
  study.set_dataset(ValidUtf8(dataset));
  study.set_cache_mode(warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  study.set_objective(ObjectivesByName().at(objective));
  return study;
}

absl::Status ReadSizeList(const std::string& path, const Sizes& fixed, v1::Range& range) {
  if (!range.spans().empty()) return Invalid("give either spans or --sizes, not both");
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxRecordedBytes));
  std::vector<std::string> notices;
  HONE_ASSIGN_OR_RETURN(range, ParseSizeList(path, text, &notices));
  for (const std::string& notice : notices) PrintNotice(notice);
  for (const auto& [name, value] : range.listed(0).sizes()) {
    if (fixed.contains(name)) return Invalid("both --size and --sizes give ", name);
  }
  return absl::OkStatus();
}

void JobBounds::AddTimeoutOption(CLI::App& command) {
  command.add_option("--timeout", timeout, "How long one build or launch may take [10s]");
}

void JobBounds::AddAll(CLI::App& command) {
  command.add_option("--budget", budget, "How long to search [30s; no limit with --trials]");
  command.add_option("--trials", trials, "The most new candidates to try")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()));
  AddTimeoutOption(command);
}

absl::StatusOr<v1::TuneOptions> JobBounds::Parse() const {
  v1::TuneOptions options;
  if (budget) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_budget(), ParseTime("--budget", *budget));
  }
  if (timeout) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_timeout(), ParseTime("--timeout", *timeout));
  }
  if (trials) options.set_trial_limit(*trials);
  return options;
}

absl::StatusOr<Target> ResolveTarget(const StudyOptions& options, rpc::Naming naming,
                                     v1::Range* range) {
  HONE_ASSIGN_OR_RETURN(v1::StudySelector study, options.ParseSelector(range));
  HONE_ASSIGN_OR_RETURN(const auto local, rpc::ReadIfPath(options.workload, options.dialect));
  if (local.parsed && !local.parsed->obstacle.empty()) return Invalid(local.parsed->obstacle);
  HONE_ASSIGN_OR_RETURN(rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(*study.mutable_workload(),
                        client.Register(options.workload, local.bundle.get(), naming));
  return Target{std::move(client), std::move(study)};
}

absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments, v1::Range* range) {
  Sizes sizes;
  std::set<std::string> names;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    const std::string where = "--size " + assignment;
    if (sides.size() != 2) return Invalid(where, ": write NAME=VALUE, as in --size n=4096");
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (!names.insert(name).second) return Invalid(where, ": ", name, " is given twice");
    if (!absl::StrContains(sides[1], "..")) {
      HONE_ASSIGN_OR_RETURN(sizes[name], ParseWholeNumber(where, sides[1]));
    } else if (range != nullptr) {
      HONE_ASSIGN_OR_RETURN((*range->mutable_spans())[name], ParseSpan(where, sides[1]));
    } else {
      return Invalid(where, ": this command takes one value; only `hone tune` takes a span");
    }
  }
  return sizes;
}

void SearcherOptions::AddAll(CLI::App& command) {
  command.add_option("--search", method, "How to pick candidates [model]")
      ->check(CLI::IsMember({"model", "random", "exhaustive"}));
  command.add_option("--seed", seed, "Seeds all random choices")
      ->check([](const std::string& text) {
        uint64_t number = 0;
        return absl::SimpleAtoi(text, &number) ? "" : "must be a whole number from 0 to 2**64 - 1";
      });
}

absl::StatusOr<RecordedSpace> LoadRecorded(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(std::string bytes, ReadTextFile(path, kMaxRecordedBytes));
  return ParseRecordedSpace(path, std::move(bytes));
}

void AddDialectOption(CLI::App& command, std::string& dialect) {
  command.add_option("--dialect", dialect, "Read a T1 file as Kernel Tuner or KTT does")
      ->check(CLI::IsMember({"kt", "ktt"}));
}

void AddKeepOption(CLI::App& command, std::optional<int>& keep) {
  command.add_option("--keep", keep, "The most members of a range's portfolio [16]")
      ->check(CLI::Range(1, kMostMembers));
}

void AddForceOption(CLI::App& command, bool& force) {
  command.add_flag("--force", force, "Replace a file that is not an earlier output of this kind");
}

}  // namespace hone::cli
