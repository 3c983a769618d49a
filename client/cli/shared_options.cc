#include "client/cli/shared_options.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/daemon_control.h"
#include "client/rpc/local_workload.h"
#include "core/base/text.h"

namespace hone::cli {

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

absl::StatusOr<Target> ResolveTarget(const StudyOptions& options, rpc::Naming naming) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(options.sizes));
  v1::StudySelector study;
  study.mutable_sizes()->insert(sizes.begin(), sizes.end());
  study.set_device(ValidUtf8(options.device.value_or("")));
  study.set_cache_mode(options.warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  study.set_objective(ObjectivesByName().at(options.objective));
  HONE_ASSIGN_OR_RETURN(const auto local, rpc::ReadIfPath(options.workload, options.dialect));
  if (local.parsed && !local.parsed->obstacle.empty()) return Invalid(local.parsed->obstacle);
  HONE_ASSIGN_OR_RETURN(rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(*study.mutable_workload(),
                        client.Register(options.workload, local.bundle.get(), naming));
  return Target{std::move(client), std::move(study)};
}

absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments) {
  Sizes sizes;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    const std::string where = "--size " + assignment;
    if (sides.size() != 2) return Invalid(where, ": write NAME=VALUE, as in --size n=4096");
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sizes.contains(name)) return Invalid(where, ": ", name, " is given twice");
    HONE_ASSIGN_OR_RETURN(expr::Expression expression,
                          At(where, expr::Expression::Parse(sides[1], {})));
    const Formula formula{std::move(expression), where};
    HONE_ASSIGN_OR_RETURN(sizes[name], formula.Count({}, INT64_MIN));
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

void AddForceOption(CLI::App& command, bool& force) {
  command.add_flag("--force", force, "Replace a file that is not an earlier output of this kind");
}

}  // namespace hone::cli
