// The commands on the daemon itself.

#include <iostream>

#include "client/cli/daemon_text.h"
#include "client/cli/format.h"
#include "client/cli/launcher.h"
#include "client/cli/output.h"
#include "client/cli/parser.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"
#include "core/workload/diagnoses.h"

namespace hone::cli {
namespace {

// So that a health check ends.
constexpr absl::Duration kStatusPatience = absl::Seconds(20);

absl::Status Start(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  if (!rpc::Address::FromEnvironment().is_own()) HONE_RETURN_IF_ERROR(client.GetStatus().status());
  return Print(arguments.json ? "{}\n" : "honed is running\n");
}

absl::Status Stop(const Arguments& arguments) {
  const char* outcome = "honed is stopping\n";
  if (rpc::Address::FromEnvironment().is_own()) {
    HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
    HONE_RETURN_IF_ERROR(home.CheckAccess());
    outcome = home.Owner() ? "honed has stopped\n" : "honed is not running\n";
    if (home.Owner()) HONE_RETURN_IF_ERROR(StopDaemon(home));
  } else {
    HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
    HONE_RETURN_IF_ERROR(client.Stop());
  }
  return arguments.json ? PrintJson(v1::StopResponse()) : Print(outcome);
}

absl::Status ShowStatus(const Arguments& arguments) {
  const rpc::Address address = rpc::Address::FromEnvironment();
  if (address.is_own()) {
    HONE_ASSIGN_OR_RETURN(const Home home, Home::Open(address.home));
    HONE_RETURN_IF_ERROR(home.CheckAccess());
    if (!home.Owner()) {
      return absl::UnavailableError(absl::StrCat("honed is not running on ", home.path().string(),
                                                 "; `hone start` starts it"));
    }
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, rpc::Client::Open(address, kStatusPatience));
  HONE_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, client.GetStatus());
  return arguments.json ? PrintJson(status) : Print(DaemonText(status));
}

// Adds the daemon's own findings, or says why there are none.
absl::Status Examine(v1::DiagnoseResponse& report) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, client.GetStatus());
  const bool same = status.version() == HONE_VERSION;
  AddDiagnosis(report, same ? v1::HEALTH_OK : v1::HEALTH_WARNING, "honed",
               absl::StrCat("version ", status.version(), ", pid ", status.process_id(),
                            same ? "" : "; this is hone " HONE_VERSION ", so restart it"));
  HONE_ASSIGN_OR_RETURN(const v1::DiagnoseResponse found, client.Diagnose());
  report.MergeFrom(found);
  return absl::OkStatus();
}

absl::Status Doctor(const Arguments& arguments) {
  v1::DiagnoseResponse report;
  if (const absl::Status status = Examine(report); !status.ok()) {
    AddDiagnosis(report, v1::HEALTH_PROBLEM, "honed", std::string(status.message()));
  }
  HONE_RETURN_IF_ERROR(arguments.json ? PrintJson(report) : Print(DiagnosesText(report)));
  const auto problems =
      std::ranges::count(report.diagnoses(), v1::HEALTH_PROBLEM, &v1::Diagnosis::health);
  return problems == 0 ? absl::OkStatus()
                       : absl::FailedPreconditionError("found " + Count(problems, "problem"));
}

absl::Status Backup(const Arguments& arguments) {
  const std::string& file = arguments.file;
  if (file == "-" && (arguments.json || isatty(STDOUT_FILENO) != 0)) {
    return Invalid("name a file to write, as in `hone backup hone-backup.db`");
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const auto write = [&](std::ostream& out) {
    return client.Backup(
        [&](const v1::BackupResponse& piece) { return WriteBytes(out, piece.content(), file); });
  };
  if (file == "-") return write(std::cout);
  HONE_RETURN_IF_ERROR(
      WriteWholeFile({file, FileKind::kBackup, arguments.force, /*is_private=*/true}, write));
  return Print(arguments.json ? "{}\n" : "wrote " + file + "\n");
}

}  // namespace

void AddDaemonCommands(Parser& parser) {
  parser.Add("status", "Show how the daemon is; fails if none runs", ShowStatus);
  parser.Add("doctor", "Check the drivers, the devices and the permissions", Doctor);
  CLI::App& backup = parser.Add("backup", "Copy the database while the daemon runs", Backup);
  backup.add_option("FILE", parser.arguments().file, "Where to write; - for standard output")
      ->required();
  parser.AddForceOption(backup);
  parser.Add("start", "Start the daemon, unless it runs", Start);
  parser.Add("stop", "Stop the daemon", Stop);
}

}  // namespace hone::cli
