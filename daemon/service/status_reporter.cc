#include "daemon/service/status_reporter.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "daemon/explain/roofline.h"
#include "daemon/store/trial_tally.h"

namespace hone {
namespace {

constexpr absl::Duration kDatabasePatience = absl::Milliseconds(100);

std::string LabelOf(const std::string& enum_name, const char* prefix) {
  return absl::AsciiStrToLower(absl::StripPrefix(enum_name, prefix));
}

v1::DeviceStatus LoadOf(const v1::Device& device, const std::vector<v1::Job>& jobs) {
  v1::DeviceStatus load;
  load.set_index(device.index());
  load.set_name(device.name());
  for (const v1::Job& job : jobs) {
    if (job.study().device() != absl::StrCat(device.index())) continue;
    if (job.state() == v1::JOB_STATE_RUNNING) {
      load.set_busy(true);
    } else {
      load.set_queued_job_count(load.queued_job_count() + 1);
    }
  }
  return load;
}

absl::Status ReadStoredFigures(const StatusReporter& monitor, const v1::ListDevicesResponse& known,
                               v1::GetStatusResponse& figures) {
  for (const v1::Device& device : known.devices()) {
    v1::DeviceStats& stats = *figures.add_devices()->mutable_device_stats();
    HONE_ASSIGN_OR_RETURN(stats, monitor.explanations.Totals(device));
    HONE_ASSIGN_OR_RETURN(const std::optional<v1::DevicePeaks> peaks,
                          monitor.explanations.Peaks(device));
    SetUtilization(stats, peaks);
  }
  HONE_ASSIGN_OR_RETURN(auto trials, ReadTrialTally(monitor.database));
  for (int k = 1; k < v1::TrialStatus_ARRAYSIZE; ++k) {
    (*figures.mutable_trial_counts())[LabelOf(v1::TrialStatus_Name(k), "TRIAL_STATUS_")] =
        trials[static_cast<v1::TrialStatus>(k)];
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::GetStatusResponse> StatusReporter::GetStatus() const {
  v1::GetStatusResponse status = constants;
  for (const char* suffix : {"", "-wal"}) {
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(database_file.string() + suffix, error);
    if (!error) status.set_database_bytes(status.database_bytes() + static_cast<int64_t>(size));
  }
  HONE_ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, scheduler.List(/*with_ended=*/false));
  const v1::ListDevicesResponse known = devices.Known();
  v1::GetStatusResponse figures;
  bool is_current = false;
  if (const auto hold = database.TryToHold(kDatabasePatience)) {
    HONE_RETURN_IF_ERROR(ReadStoredFigures(*this, known, figures));
    is_current = true;
  }
  if (is_current && fleet_status) *figures.mutable_fleet() = fleet_status();
  {
    const std::scoped_lock lock(last_mutex);
    if (is_current) last = std::move(figures);
    status.MergeFrom(last);
  }
  for (int k = 0; k < known.devices_size(); ++k) {
    if (k == status.devices_size()) status.add_devices();
    status.mutable_devices(k)->MergeFrom(LoadOf(known.devices(k), jobs));
  }

  auto& query_counts = *status.mutable_query_counts();
  query_counts["error"] = queries.errors;
  for (int k = 0; k < v1::Provenance_ARRAYSIZE; ++k) {
    query_counts[k == 0 ? "none" : LabelOf(v1::Provenance_Name(k), "PROVENANCE_")] =
        queries.by_provenance[k];
  }
  status.set_worker_restart_count(worker_restarts);
  for (const auto& [cause, count] : refusals.Counts())
    (*status.mutable_refusal_counts())[cause] = count;
  return status;
}

}  // namespace hone
