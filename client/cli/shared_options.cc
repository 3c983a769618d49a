#include "client/cli/shared_options.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/daemon_control.h"
#include "client/rpc/local_workload.h"
#include "core/base/text.h"
#include "core/range/selector.h"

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

}  // namespace

void StudyOptions::AddWorkloadOptions(CLI::App& command) {
  command
      .add_option(
          "WORKLOAD", workload,
          "A built-in or registered name, a manifest, a T1 file, or a folder with workload.toml")
      ->required();
  AddSizeOption(command, "Override a size: --size n=2**20");
  command.add_option("--device", device, "An index, gpu, cpu, or part of a name");
  AddDialectOption(command, dialect);
}

void StudyOptions::AddAll(CLI::App& command) {
  AddWorkloadOptions(command);
  command.add_option("--dataset", dataset, "One of the manifest's datasets")->type_name("NAME");
  command.add_flag("--warm", warm, "The study whose samples do not flush the caches");
  AddObjectiveOption(command, "What to rank candidates by");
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

absl::StatusOr<Target> ResolveTarget(const StudyOptions& options, rpc::Naming naming,
                                     v1::Range* range) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(options.sizes, range));
  v1::StudySelector study;
  study.mutable_sizes()->insert(sizes.begin(), sizes.end());
  study.set_device(ValidUtf8(options.device.value_or("")));
  study.set_dataset(ValidUtf8(options.dataset));
  study.set_cache_mode(options.warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  study.set_objective(ObjectivesByName().at(options.objective));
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
