#include "daemon/service/doctor.h"

#include "daemon/status/status.h"
#include "daemon/workload/text.h"

namespace hone {
namespace {

void Note(v1::DiagnoseResponse& report, v1::Health health, const std::string& subject,
          const std::string& detail) {
  v1::Diagnosis& diagnosis = *report.add_diagnoses();
  diagnosis.set_health(health);
  diagnosis.set_subject(ValidUtf8(subject));
  diagnosis.set_detail(ValidUtf8(detail));
}

bool IsOpenToAll(const std::filesystem::path& path) {
  using std::filesystem::perms;
  std::error_code error;
  const perms mode = std::filesystem::status(path, error).permissions();
  return !error && (mode & (perms::others_read | perms::others_write)) != perms::none;
}

}  // namespace

v1::DiagnoseResponse Doctor::Diagnose() {
  const std::scoped_lock lock(mutex_);
  v1::DiagnoseResponse report;
  CheckFiles(report);
  for (const v1::Protection& protection : workers_.sandbox.Protections()) {
    Note(report, protection.active() ? v1::HEALTH_OK : v1::HEALTH_WARNING,
         "sandbox: " + protection.name(), protection.detail());
  }
  AskWorker(std::nullopt, report);
  CheckDevices(report);
  const bool has_counter = access(workers_.counter_program.c_str(), X_OK) == 0;
  Note(
      report, has_counter ? v1::HEALTH_OK : v1::HEALTH_WARNING, "hone-counter",
      has_counter ? "installed" : "not installed, so there are no race checks or execution counts");
  return report;
}

void Doctor::CheckFiles(v1::DiagnoseResponse& report) const {
  constexpr uintmax_t kLittleRoomMib = 256;
  std::error_code ignored;
  const uintmax_t room_mib = std::filesystem::space(home_, ignored).available >> 20;
  const v1::Health tight = room_mib == 0 ? v1::HEALTH_PROBLEM : v1::HEALTH_WARNING;
  Note(report, room_mib < kLittleRoomMib ? tight : v1::HEALTH_OK, home_,
       absl::StrCat(room_mib, " MiB free"));
  if (IsOpenToAll(home_)) {
    Note(report, v1::HEALTH_WARNING, home_, "open to all users; run chmod 700 on it");
  }
  for (const std::string& secret : secrets_) {
    const bool open = IsOpenToAll(secret);
    Note(report, open ? v1::HEALTH_WARNING : v1::HEALTH_OK, secret,
         open ? "open to all users; run chmod o-rw on it" : "private");
  }
}

void Doctor::CheckDevices(v1::DiagnoseResponse& report) const {
  const absl::StatusOr<v1::ListDevicesResponse> list = devices_.List();
  if (!list.ok()) {
    return Note(report, v1::HEALTH_PROBLEM, "devices", std::string(list.status().message()));
  }
  for (const std::string& notice : list->notices()) {
    Note(report, list->devices().empty() ? v1::HEALTH_PROBLEM : v1::HEALTH_WARNING, "devices",
         notice);
  }
  for (const v1::Device& device : list->devices()) AskWorker(device, report);
}

void Doctor::AskWorker(const std::optional<v1::Device>& device,
                       v1::DiagnoseResponse& report) const {
  const auto ask = [&]() -> absl::StatusOr<worker::Reply> {
    Worker worker(workers_, device);
    HONE_RETURN_IF_ERROR(worker.Start(stop_));
    worker::Request request;
    request.set_diagnose(true);
    return worker.Call(request,
                       {.activity = "the check", .timeout = absl::Seconds(60), .stop = stop_});
  };
  const absl::StatusOr<worker::Reply> reply = ask();
  const std::string subject =
      device ? absl::StrCat("device ", device->index(), ": ", device->name()) : "drivers";
  if (!reply.ok() || reply->status() != v1::TRIAL_STATUS_OK) {
    return Note(report, v1::HEALTH_PROBLEM, subject,
                absl::StrCat(reply.ok() ? reply->detail() : reply.status().message(),
                             "\nTo see whether the sandbox is the cause, try honed --sandbox off"));
  }
  report.mutable_diagnoses()->MergeFrom(reply->diagnoses());
  if (device) {
    Note(report, v1::HEALTH_OK, subject,
         absl::StrCat("builds and runs a kernel, with driver ", device->driver_version()));
  }
}

}  // namespace hone
