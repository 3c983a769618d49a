// hone status, doctor, backup, start and stop: the commands on the daemon itself.

#include <unistd.h>

#include <iostream>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/daemon_control.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "client/cli/whole_file.h"
#include "core/base/durations.h"
#include "core/workload/diagnoses.h"

namespace hone::cli {
namespace {

// `hone status` serves as a health check, so it must end even if the daemon hangs.
constexpr absl::Duration kStatusTimeout = absl::Seconds(20);

// Returns text such as "12 ok, 1 build failed".
std::string CountsText(const google::protobuf::Map<std::string, int64_t>& counts) {
  std::multimap<int64_t, std::string, std::greater<>> largest_first;
  for (const auto& [name, count] : std::map<std::string, int64_t>(counts.begin(), counts.end())) {
    if (count > 0) largest_first.emplace(count, absl::StrReplaceAll(name, {{"_", " "}}));
  }
  std::vector<std::string> parts;
  parts.reserve(largest_first.size());
  for (const auto& [count, name] : largest_first) parts.push_back(Count(count) + " " + name);
  return parts.empty() ? "none" : absl::StrJoin(parts, ", ");
}

std::string ProtectionsText(const v1::GetStatusResponse& status) {
  std::vector<std::string> active;
  std::vector<std::string> inactive;
  for (const v1::Protection& protection : status.protections()) {
    (protection.active() ? active : inactive).push_back(protection.name());
  }
  return absl::StrJoin(active, ", ") +
         (inactive.empty() ? "" : "; NOT " + absl::StrJoin(inactive, ", "));
}

std::string FleetText(const v1::FleetStatus& fleet) {
  return absl::StrCat(
      fleet.connected() ? "connected to " + fleet.server() : "NOT connected: " + fleet.error(),
      "; ", Count(fleet.held_claim_count(), "claim"), " held, ",
      Count(fleet.outage_count(), "outage"));
}

std::string FleetTrafficText(const v1::FleetStatus& fleet) {
  return absl::StrCat(Count(fleet.sent_count()), " sent, ", Count(fleet.pending_count()),
                      " to send, ", Count(fleet.received_count()), " received, ",
                      Count(fleet.rejected_count()), " rejected; ",
                      Count(fleet.accepted_winner_count(), "winner"), " accepted, ",
                      Count(fleet.refused_winner_count()), " refused");
}

std::string DaemonText(const v1::GetStatusResponse& status) {
  std::vector<Row> rows = {
      {"honed",
       absl::StrCat(status.version(), ", pid ", status.process_id(), ", since ",
                    absl::FormatTime("%Y-%m-%d %H:%M:%S %Z", FromProto(status.start_time()),
                                     absl::LocalTimeZone()))},
      {"home", absl::StrCat(status.home(), "; the database takes ",
                            Figure(static_cast<double>(status.database_bytes()) / 1e6), " MB")},
      {"listens on", absl::StrJoin(status.addresses(), ", ")},
      {"metrics", status.metrics_url().empty() ? "off" : status.metrics_url()},
      {"sandbox", ProtectionsText(status)},
      {"queries", CountsText(status.query_counts())},
      {"trials", CountsText(status.trial_counts())},
      {"workers", Count(status.worker_restart_count(), "restart")},
      {"refused", CountsText(status.refusal_counts())}};
  if (status.has_fleet()) {
    rows.push_back({"fleet", FleetText(status.fleet())});
    rows.push_back({"messages", FleetTrafficText(status.fleet())});
  }
  for (const v1::DeviceStatus& device : status.devices()) {
    rows.push_back({absl::StrCat("device ", device.index()),
                    absl::StrCat(device.name(), ": ", device.busy() ? "busy" : "idle", ", ",
                                 Count(device.queued_job_count(), "job"), " queued")});
  }
  return Table(rows);
}

std::string DiagnosesText(const v1::DiagnoseResponse& report) {
  std::string text;
  for (const v1::Diagnosis& diagnosis : report.diagnoses()) {
    absl::StrAppendFormat(&text, "%-9s%s: %s\n", LastWord(v1::Health_Name(diagnosis.health())),
                          diagnosis.subject(),
                          absl::StrReplaceAll(diagnosis.detail(), {{"\n", "\n         "}}));
  }
  return text;
}

absl::Status AddDaemonDiagnoses(v1::DiagnoseResponse& report) {
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(auto status, client.Call<v1::GetStatusResponse>(v1::GetStatusRequest()));
  const bool same_version = status.version() == HONE_VERSION;
  AddDiagnosis(report, same_version ? v1::HEALTH_OK : v1::HEALTH_WARNING, "honed",
               absl::StrCat("version ", status.version(), ", pid ", status.process_id(),
                            same_version ? "" : "; this is hone " HONE_VERSION ", so restart it"));
  HONE_ASSIGN_OR_RETURN(const auto found, client.Call<v1::DiagnoseResponse>(v1::DiagnoseRequest()));
  report.MergeFrom(found);
  return absl::OkStatus();
}

}  // namespace

absl::Status StatusCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  const rpc::Address address = rpc::Address::FromEnvironment();
  if (address.is_own()) {
    HONE_ASSIGN_OR_RETURN(const Home home, Home::Open(address.home));
    HONE_RETURN_IF_ERROR(home.CheckAccess());
    if (!home.Owner()) {
      return absl::UnavailableError(absl::StrCat("honed is not running on ", home.path().string(),
                                                 "; `hone start` starts it"));
    }
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, rpc::Client::Open(address, kStatusTimeout));
  HONE_ASSIGN_OR_RETURN(auto status, client.Call<v1::GetStatusResponse>(v1::GetStatusRequest()));
  return command.Show(status, DaemonText(status));
}

absl::Status DoctorCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  v1::DiagnoseResponse report;
  if (const absl::Status status = AddDaemonDiagnoses(report); !status.ok()) {
    AddDiagnosis(report, v1::HEALTH_PROBLEM, "honed", std::string(status.message()));
  }
  HONE_RETURN_IF_ERROR(command.Show(report, DiagnosesText(report)));
  const auto problems =
      std::ranges::count(report.diagnoses(), v1::HEALTH_PROBLEM, &v1::Diagnosis::health);
  return problems == 0 ? absl::OkStatus()
                       : absl::FailedPreconditionError("found " + Count(problems, "problem"));
}

absl::Status BackupCommand(Command& command) {
  OutputFile file{.kind = FileKind::kBackup, .is_private = true};
  command.add_option("FILE", file.path, "Where to write; - for standard output")->required();
  AddForceOption(command, file.force);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  if (file.path == "-" && (command.json() || isatty(STDOUT_FILENO) != 0)) {
    return Invalid("name a file to write, as in `hone backup hone-backup.db`");
  }
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  const auto write = [&](std::ostream& out) {
    return client.Stream<v1::BackupResponse>(v1::BackupRequest(), [&](const auto& piece) {
      return WriteBytes(out, piece.content(), file.path);
    });
  };
  if (file.path == "-") return write(std::cout);
  HONE_RETURN_IF_ERROR(WriteWholeFile(file, write));
  return command.Show("wrote " + file.path + "\n");
}

absl::Status StartCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  if (!rpc::Address::FromEnvironment().is_own()) {
    HONE_RETURN_IF_ERROR(client.Call<v1::GetStatusResponse>(v1::GetStatusRequest()).status());
  }
  return command.Show("honed is running\n");
}

absl::Status StopCommand(Command& command) {
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  if (!rpc::Address::FromEnvironment().is_own()) {
    HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
    HONE_RETURN_IF_ERROR(client.Call<v1::StopResponse>(v1::StopRequest()).status());
    return command.Show("honed is stopping\n");
  }
  HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
  HONE_RETURN_IF_ERROR(home.CheckAccess());
  if (!home.Owner()) return command.Show("honed is not running\n");
  HONE_RETURN_IF_ERROR(StopDaemon(home));
  return command.Show("honed has stopped\n");
}

}  // namespace hone::cli
