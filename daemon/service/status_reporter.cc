#include "daemon/service/status_reporter.h"

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "daemon/explain/roofline.h"

namespace hone {
namespace {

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
  for (const v1::Device& device : known.devices()) {
    v1::DeviceStatus& load = *status.add_devices() = LoadOf(device, jobs);
    HONE_ASSIGN_OR_RETURN(*load.mutable_device_stats(), explanations.Totals(device));
    HONE_ASSIGN_OR_RETURN(const std::optional<v1::DevicePeaks> peaks, explanations.Peaks(device));
    SetUtilization(*load.mutable_device_stats(), peaks);
  }
  if (fleet_status) *status.mutable_fleet() = fleet_status();
  for (int k = 1; k < v1::TrialStatus_ARRAYSIZE; ++k) {
    (*status.mutable_trial_counts())[LabelOf(v1::TrialStatus_Name(k), "TRIAL_STATUS_")] =
        results.CountReached(static_cast<v1::TrialStatus>(k));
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
