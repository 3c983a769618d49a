// hone export and hone import.

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/match.h"
#include "client/cli/command.h"
#include "client/cli/daemon_control.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "client/cli/study_file.h"
#include "client/cli/whole_file.h"
#include "core/base/text.h"

namespace hone::cli {
namespace {

struct ExportOptions {
  std::string file = "-";
  std::vector<std::string> workloads;
  bool header = false;
  std::string prefix;
  bool t4 = false;
  bool csv = false;
  bool all = false;
  bool force = false;
  StudyOptions study;  // Its workload is unused, since there may be several.
};

// Writes an archive or a header. Sets `holds_data` if that may contain a workload's data.
absl::Status StreamExport(const ExportOptions& options, std::ostream& out, bool& holds_data) {
  v1::ExportHeaderRequest header;
  header.set_prefix(ValidUtf8(options.prefix));
  for (StudyOptions study = options.study; const std::string& workload : options.workloads) {
    study.workload = workload;
    HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(study));
    header.add_workloads(target.study.workload());
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const auto write = [&](const v1::ExportResponse& piece) {
    PrintNotices(piece.notices());
    holds_data = holds_data || piece.holds_data();
    return WriteBytes(out, piece.content(), options.file);
  };
  if (options.header) return client.Stream<v1::ExportResponse>(header, write);
  v1::ExportRequest archive;
  *archive.mutable_workloads() = header.workloads();
  archive.set_all(options.all);
  return client.Stream<v1::ExportResponse>(archive, write);
}

absl::Status ExportArchiveOrHeader(const Command& command, const ExportOptions& options) {
  const StudyOptions& study = options.study;
  if (!study.sizes.empty() || study.device || study.warm ||
      study.objective != StudyOptions().objective) {
    return Invalid("--size, --device, --warm and --objective pick a study for --t4 or --csv");
  }
  if (!options.header && options.file.ends_with(".h")) {
    return Invalid(options.file,
                   " looks like a C header; add --header, or give the archive another name");
  }
  for (const auto& [ending, flag] : {std::pair(".csv", "--csv"), std::pair(".json", "--t4")}) {
    if (options.header || !absl::EndsWithIgnoreCase(options.file, ending)) continue;
    return Invalid(options.file, " looks like one study's trials; add ", flag,
                   ", or give the archive another name");
  }
  OutputFile file{options.file, options.header ? FileKind::kHeader : FileKind::kArchive,
                  options.force};
  const auto write = [&](std::ostream& out) { return StreamExport(options, out, file.is_private); };
  if (options.file != "-") {
    HONE_RETURN_IF_ERROR(WriteWholeFile(file, write));
    return command.Show("wrote " + options.file + "\n");
  }
  if (command.json() || (!options.header && isatty(STDOUT_FILENO) != 0)) {
    return Invalid("name a file to write, as in `hone export results.hone`");
  }
  return write(std::cout);
}

// A trial can pass and yet have no time to write, if the clock spoilt all its samples.
void DropUntimed(v1::ListTrialsResponse& study) {
  auto& trials = *study.mutable_trials();
  const auto end = std::remove_if(trials.begin(), trials.end(), [](const v1::Trial& trial) {
    return trial.status() == v1::TRIAL_STATUS_OK && !trial.has_profile();
  });
  if (end == trials.end()) return;
  PrintNotice("left out for want of a usable sample: " + Count(trials.end() - end, "trial"));
  trials.erase(end, trials.end());
}

absl::Status ExportStudy(const Command& command, const ExportOptions& options) {
  if (options.workloads.size() != 1) {
    return Invalid("T4 and CSV hold one study; name its workload with one --workload");
  }
  if (options.file.ends_with(".gz")) {
    return Invalid("the file would not be compressed; leave out its name and pipe it to gzip");
  }
  if (options.file == "-" && command.json()) return Invalid("with --json, name a file to write");
  StudyOptions selection = options.study;
  selection.workload = options.workloads[0];
  const v1::ListTrialsRequest request;
  HONE_ASSIGN_OR_RETURN(auto study, QueryStudy<v1::ListTrialsResponse>(selection, request));
  DropUntimed(study);
  if (study.trials().empty()) {
    return absl::FailedPreconditionError(StudyText(study.study()) +
                                         " has no trials; `hone tune` runs some");
  }
  HONE_ASSIGN_OR_RETURN(const std::string text, options.csv ? StudyAsCsv(study) : StudyAsT4(study));
  if (options.file == "-") return WriteBytes(std::cout, text, options.file);
  const FileKind kind = options.csv ? FileKind::kCsv : FileKind::kT4;
  HONE_RETURN_IF_ERROR(WriteWholeFile({options.file, kind, options.force}, text));
  return command.Show("wrote " + Count(study.trials_size(), "trial") + " to " + options.file +
                      "\n");
}

}  // namespace

absl::Status ExportCommand(Command& command) {
  ExportOptions options;
  command.add_option("FILE", options.file, "Where to write [standard output]");
  command.add_option("--workload", options.workloads, "Only this workload; repeatable")
      ->allow_extra_args(false);
  command.add_flag("--header", options.header, "Write the winners as a C header");
  command.add_option("--prefix", options.prefix, "Starts the header's names [hone]")
      ->needs("--header");
  command.add_flag("--t4", options.t4, "Write one study's trials as T4 JSON")->excludes("--header");
  command.add_flag("--csv", options.csv, "Write one study's trials as CSV")
      ->excludes("--header", "--t4");
  command
      .add_flag("--all", options.all, "Also archive old versions, and programs that were captured")
      ->excludes("--header", "--t4", "--csv");
  AddForceOption(command, options.force);
  options.study.AddSizeOption(command, "That study's size: --size n=2**20");
  command.add_option("--device", options.study.device, "That study's device");
  command.add_flag("--warm", options.study.warm, "That study's samples do not flush the caches");
  options.study.AddObjectiveOption(command, "That study's objective");
  AddDialectOption(command, options.study.dialect);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  // T1 and T4 files both end in .json, so a user can easily name the input as the output.
  for (const std::filesystem::path workload : options.workloads) {
    std::error_code ignored;
    if (equivalent(options.file, workload, ignored) ||
        equivalent(options.file, workload / kManifestName, ignored)) {
      return Invalid(options.file, " is the workload itself; name another file to write");
    }
  }
  if (options.t4 || options.csv) return ExportStudy(command, options);
  return ExportArchiveOrHeader(command, options);
}

absl::Status ImportCommand(Command& command) {
  std::string path;
  bool replace_names = false;
  command.add_option("FILE", path, "What `hone export` wrote; - for standard input")->required();
  command.add_flag("--replace-names", replace_names,
                   "Let a name come to compute what it does in the archive");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  std::ifstream file;
  if (path != "-") {
    file.open(path, std::ios::binary);
    if (file.peek(); !file) {
      return Invalid("cannot read ", path, ": ", std::generic_category().message(errno));
    }
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  v1::ImportRequest request;
  request.set_replace_names(replace_names);
  HONE_ASSIGN_OR_RETURN(v1::ImportResponse added,
                        At(path, client.Import(file.is_open() ? file : std::cin, request)));
  if (added.has_notice()) PrintNotice(added.notice());
  if (command.json()) return PrintJson(added);
  added.clear_notice();
  if (added.ByteSizeLong() == 0) return Print("nothing is new in " + path + "\n");
  return Print(absl::StrCat(
      "added ", Count(added.workload_count(), "workload"), ", ", Count(added.study_count()),
      added.study_count() == 1 ? " study, " : " studies, ", Count(added.trial_count(), "trial"),
      ", ", added.range_count() > 0 ? Count(added.range_count(), "range") + ", " : "",
      Count(added.promotion_count(), "promotion"), " and ", Count(added.pin_count(), "pin"), "\n"));
}

}  // namespace hone::cli
