// hone export and hone import.

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "absl/strings/match.h"
#include "client/cli/format.h"
#include "client/cli/launcher.h"
#include "client/cli/output.h"
#include "client/cli/target.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone::cli {
namespace {

absl::Status ExportTo(const Arguments& arguments, std::ostream& out, bool& holds_data) {
  v1::ExportHeaderRequest request;
  request.set_prefix(ValidUtf8(arguments.prefix));
  for (const std::string& workload : arguments.workloads) {
    HONE_ASSIGN_OR_RETURN(const Target target,
                          ResolveTarget({.workload = workload, .dialect = arguments.dialect}));
    request.add_workloads(target.study.workload());
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const auto take = [&](const v1::ExportResponse& piece) {
    PrintNotices(piece.notices());
    holds_data = holds_data || piece.holds_data();
    return WriteBytes(out, piece.content(), arguments.file);
  };
  if (arguments.header) return client.ExportHeader(request, take);
  v1::ExportRequest whole;
  *whole.mutable_workloads() = request.workloads();
  whole.set_all(arguments.all);
  return client.Export(whole, take);
}

}  // namespace

absl::Status Export(const Arguments& arguments) {
  if (!arguments.header && arguments.file.ends_with(".h")) {
    return Invalid(arguments.file,
                   " looks like a C header; add --header, or give the archive another name");
  }
  for (const auto& [ending, flag] : {std::pair(".csv", "--csv"), std::pair(".json", "--t4")}) {
    if (arguments.header || !absl::EndsWithIgnoreCase(arguments.file, ending)) continue;
    return Invalid(arguments.file, " looks like one study's trials; add ", flag,
                   ", or give the archive another name");
  }
  OutputFile file{arguments.file, arguments.header ? FileKind::kHeader : FileKind::kArchive,
                  arguments.force};
  const auto write = [&](std::ostream& out) { return ExportTo(arguments, out, file.is_private); };
  if (arguments.file != "-") {
    HONE_RETURN_IF_ERROR(WriteWholeFile(file, write));
    return Print(arguments.json ? "{}\n" : "wrote " + arguments.file + "\n");
  }
  if (arguments.json || (!arguments.header && isatty(STDOUT_FILENO) != 0)) {
    return Invalid("name a file to write, as in `hone export results.hone`");
  }
  return write(std::cout);
}

absl::Status Import(const Arguments& arguments) {
  std::ifstream file;
  if (arguments.file != "-") {
    file.open(arguments.file, std::ios::binary);
    if (file.peek(); !file) {
      return Invalid("cannot read ", arguments.file, ": ", std::generic_category().message(errno));
    }
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const rpc::Naming naming = arguments.replace_names ? rpc::Naming::kReplace : rpc::Naming::kKeep;
  HONE_ASSIGN_OR_RETURN(
      v1::ImportResponse added,
      At(arguments.file, client.Import(file.is_open() ? file : std::cin, naming)));
  if (added.has_notice()) PrintNotice(added.notice());
  if (arguments.json) return PrintJson(added);
  added.clear_notice();
  if (added.ByteSizeLong() == 0) return Print("nothing is new in " + arguments.file + "\n");
  return Print(absl::StrCat(
      "added ", Count(added.workload_count(), "workload"), ", ", Count(added.study_count()),
      added.study_count() == 1 ? " study, " : " studies, ", Count(added.trial_count(), "trial"),
      ", ", Count(added.promotion_count(), "promotion"), " and ", Count(added.pin_count(), "pin"),
      "\n"));
}

}  // namespace hone::cli
