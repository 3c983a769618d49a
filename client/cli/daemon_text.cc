#include "client/cli/daemon_text.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/format.h"
#include "core/base/durations.h"

namespace hone::cli {
namespace {

// "12 ok, 1 build failed".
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

}  // namespace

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

}  // namespace hone::cli
