// The options of the commands that move results in and out.

#include <filesystem>
#include <memory>

#include "client/cli/exchange.h"
#include "client/cli/parser.h"
#include "core/base/status.h"
#include "core/workload/files.h"

namespace hone::cli {
namespace {

// T1 and T4 files both end in .json, so one is easily named for the other.
absl::Status SpareManifests(const Arguments& arguments) {
  for (const std::filesystem::path workload : arguments.workloads) {
    std::error_code ignored;
    if (equivalent(arguments.file, workload, ignored) ||
        equivalent(arguments.file, workload / kManifestName, ignored)) {
      return Invalid(arguments.file, " is the workload itself; name another file to write");
    }
  }
  return absl::OkStatus();
}

void AddExportCommand(Parser& parser) {
  Arguments& arguments = parser.arguments();
  const auto format = std::make_shared<std::optional<StudyFormat>>();
  const auto run = [format](const Arguments& given) {
    HONE_RETURN_IF_ERROR(SpareManifests(given));
    if (*format) return ExportStudy(given, **format);
    if (!given.sizes.empty() || given.device || given.warm ||
        given.objective != Arguments().objective) {
      return Invalid("--size, --device, --warm and --objective pick a study for --t4 or --csv");
    }
    return Export(given);
  };
  CLI::App& out =
      parser.Add("export", "Write the results as an archive, a C header, T4 or CSV", run);
  out.add_option("FILE", arguments.file, "Where to write [standard output]");
  out.add_option("--workload", arguments.workloads, "Only this workload; repeatable")
      ->allow_extra_args(false);
  CLI::Option* header =
      out.add_flag("--header", arguments.header, "Write the winners as a C header");
  out.add_option("--prefix", arguments.prefix, "Starts the header's names [hone]")->needs(header);
  CLI::Option* t4 = out.add_flag_callback(
      "--t4", [format] { *format = StudyFormat::kT4; }, "Write one study's trials as T4 JSON");
  t4->excludes(header);
  out.add_flag_callback(
         "--csv", [format] { *format = StudyFormat::kCsv; }, "Write one study's trials as CSV")
      ->excludes(header)
      ->excludes(t4);
  out.add_flag("--all", arguments.all, "Also archive old versions, and programs that were captured")
      ->excludes(header)
      ->excludes(t4)
      ->excludes("--csv");
  parser.AddForceOption(out);
  out.add_option("--size", arguments.sizes, "That study's size: --size n=2**20")
      ->type_name("NAME=VALUE")
      ->delimiter(',')
      ->allow_extra_args(false);
  out.add_option("--device", arguments.device, "That study's device");
  out.add_flag("--warm", arguments.warm, "That study's samples do not flush the caches");
  parser.AddObjectiveOption(out, "That study's objective");
  parser.AddDialectOption(out);
}

}  // namespace

void AddShippingCommands(Parser& parser) {
  Arguments& arguments = parser.arguments();
  parser.AddStudyCommand("pin", "Fix a study's answer, so that no job changes it", Pin)
      .add_option("--trial", arguments.trial, "A number from `hone trials` [the current answer]");
  parser.AddStudyCommand("unpin", "Remove a study's pin", Unpin);
  AddExportCommand(parser);
  CLI::App& in = parser.Add("import", "Add the results in an archive", Import);
  in.add_option("FILE", arguments.file, "What `hone export` wrote; - for standard input")
      ->required();
  in.add_flag("--replace-names", arguments.replace_names,
              "Let a name come to compute what it does in the archive");
  CLI::App& convert = parser.Add("convert", "Turn a T1 file into a manifest's folder", Convert);
  convert.add_option("FILE", arguments.workload, "The T1 file")->required();
  convert.add_option("FOLDER", arguments.folder, "Where to write")->required();
  parser.AddDialectOption(convert);
}

void AddReplayCommand(Parser& parser) {
  Arguments& arguments = parser.arguments();
  constexpr int kMost = 1'000'000;
  CLI::App& replay = parser.Add("replay", "Run the searcher on recorded timings", Replay);
  replay.add_option("SPACE", arguments.space, "A CSV or T4 file with a row for each candidate")
      ->required();
  replay.add_option("--history", arguments.history, "A related study to start from, as CSV or T4")
      ->allow_extra_args(false);
  replay.add_option("--trials", arguments.trials, "Trials in each run [100]")
      ->check(CLI::Range(1, kMost));
  replay.add_option("--seeds", arguments.seeds, "Runs, with seeds from --seed on [10]")
      ->check(CLI::Range(1, kMost));
  replay.add_option("--in-flight", arguments.in_flight, "Proposals awaiting results [1]")
      ->check(CLI::Range(1, kMost));
  parser.AddSearchOptions(replay);
}

}  // namespace hone::cli
