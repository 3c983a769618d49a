// hone export --t4 and --csv.

#include <iostream>

#include "client/cli/exchange.h"
#include "client/cli/format.h"
#include "client/cli/output.h"
#include "client/cli/study_file.h"
#include "client/cli/target.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

// A trial whose every sample the clock spoilt has passed, but has no time to write.
void DropUntimed(v1::ListTrialsResponse& study) {
  auto& trials = *study.mutable_trials();
  const auto end = std::remove_if(trials.begin(), trials.end(), [](const v1::Trial& trial) {
    return trial.status() == v1::TRIAL_STATUS_OK && !trial.has_profile();
  });
  if (end == trials.end()) return;
  PrintNotice("left out for want of a usable sample: " + Count(trials.end() - end, "trial"));
  trials.erase(end, trials.end());
}

}  // namespace

absl::Status ExportStudy(const Arguments& arguments, StudyFormat format) {
  if (arguments.workloads.size() != 1) {
    return Invalid("T4 and CSV hold one study; name its workload with one --workload");
  }
  if (arguments.file.ends_with(".gz")) {
    return Invalid("the file would not be compressed; leave out its name and pipe it to gzip");
  }
  if (arguments.file == "-" && arguments.json) return Invalid("with --json, name a file to write");
  Arguments selection = arguments;
  selection.workload = arguments.workloads[0];
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(selection));
  HONE_ASSIGN_OR_RETURN(v1::ListTrialsResponse study, target.client.ListTrials(target.study));
  PrintNotices(study.notices());
  DropUntimed(study);
  if (study.trials().empty()) {
    return absl::FailedPreconditionError(StudyText(study.study()) +
                                         " has no trials; `hone tune` runs some");
  }
  HONE_ASSIGN_OR_RETURN(const std::string text,
                        format == StudyFormat::kCsv ? StudyAsCsv(study) : StudyAsT4(study));
  if (arguments.file == "-") return WriteBytes(std::cout, text, arguments.file);
  const FileKind kind = format == StudyFormat::kCsv ? FileKind::kCsv : FileKind::kT4;
  HONE_RETURN_IF_ERROR(WriteWholeFile({arguments.file, kind, arguments.force}, text));
  return Print(arguments.json ? "{}\n"
                              : absl::StrCat("wrote ", Count(study.trials_size(), "trial"), " to ",
                                             arguments.file, "\n"));
}

}  // namespace hone::cli
