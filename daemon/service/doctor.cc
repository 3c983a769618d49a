#include "daemon/service/doctor.h"

#include "absl/time/clock.h"
#include "core/workload/diagnoses.h"

namespace hone {
namespace {

bool IsOpenToAll(const std::filesystem::path& path) {
  using std::filesystem::perms;
  std::error_code error;
  const perms mode = std::filesystem::status(path, error).permissions();
  return !error && (mode & (perms::others_read | perms::others_write)) != perms::none;
}

// Linux gives the host's PID namespace a fixed number.
bool SeesAllProcesses() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored) == "pid:[4026531836]";
}

}  // namespace

v1::DiagnoseResponse Doctor::Diagnose() {
  const MutexLock lock(mutex_);
  v1::DiagnoseResponse report;
  CheckFiles(report);
  CheckAccess(report);
  AskWorker(std::nullopt, report);
  CheckDevices(report);
  const bool has_counter = access(workers_.counter_program.c_str(), X_OK) == 0;
  AddDiagnosis(
      report, has_counter ? v1::HEALTH_OK : v1::HEALTH_WARNING, "hone-counter",
      has_counter ? "installed" : "not installed, so there are no race checks or execution counts");
  return report;
}

void Doctor::CheckFiles(v1::DiagnoseResponse& report) const {
  constexpr uintmax_t kLittleRoomMib = 256;
  std::error_code ignored;
  const uintmax_t room_mib = std::filesystem::space(home_, ignored).available >> 20;
  const v1::Health tight = room_mib == 0 ? v1::HEALTH_PROBLEM : v1::HEALTH_WARNING;
  AddDiagnosis(report, room_mib < kLittleRoomMib ? tight : v1::HEALTH_OK, home_,
               absl::StrCat(room_mib, " MiB free"));
  if (IsOpenToAll(home_)) {
    AddDiagnosis(report, v1::HEALTH_WARNING, home_, "open to all users; run chmod 700 on it");
  }
  for (const std::string& secret : settings_.Secrets()) {
    const bool open = IsOpenToAll(secret);
    AddDiagnosis(report, open ? v1::HEALTH_WARNING : v1::HEALTH_OK, secret,
                 open ? "open to all users; run chmod o-rw on it" : "private");
  }
}

void Doctor::CheckAccess(v1::DiagnoseResponse& report) const {
  constexpr int kNoticeDays = 30;
  if (geteuid() == 0)
    AddDiagnosis(
        report, v1::HEALTH_WARNING, "user",
        "honed runs as root, so kernels on a CPU have root's user id, though no capabilities");
  if (certificate_expiry_ != absl::InfiniteFuture()) {
    const int64_t days = (certificate_expiry_ - absl::Now()) / absl::Hours(24);
    const v1::Health urgency =
        certificate_expiry_ < absl::Now() ? v1::HEALTH_PROBLEM : v1::HEALTH_WARNING;
    AddDiagnosis(report, days < kNoticeDays ? urgency : v1::HEALTH_OK, settings_.tls_cert,
                 absl::FormatTime("the certificate in use is valid until %Y-%m-%d",
                                  certificate_expiry_, absl::UTCTimeZone()));
  } else if (!settings_.tls_cert.empty()) {
    AddDiagnosis(report, v1::HEALTH_WARNING, settings_.tls_cert,
                 "unused, since `listen` is not set");
  }
  for (const std::string& path : settings_.sandbox_read) {
    if (access(path.c_str(), R_OK) != 0)
      AddDiagnosis(report, v1::HEALTH_WARNING, path,
                   "sandbox-read names it, but it cannot be read");
  }
  for (const v1::Protection& protection : workers_.sandbox.Protections()) {
    AddDiagnosis(report, protection.active() ? v1::HEALTH_OK : v1::HEALTH_WARNING,
                 "sandbox: " + protection.name(), protection.detail());
  }
}

void Doctor::CheckDevices(v1::DiagnoseResponse& report) const {
  const absl::StatusOr<v1::ListDevicesResponse> list = devices_.List();
  if (!list.ok()) {
    return AddDiagnosis(report, v1::HEALTH_PROBLEM, "devices",
                        std::string(list.status().message()));
  }
  for (const std::string& notice : list->notices()) {
    AddDiagnosis(report, list->devices().empty() ? v1::HEALTH_PROBLEM : v1::HEALTH_WARNING,
                 "devices", notice);
  }
  for (const v1::Device& device : list->devices()) AskWorker(device, report);
  if (std::ranges::count(list->devices(), "nvidia", &v1::Device::vendor) > 0 &&
      !SeesAllProcesses()) {
    AddDiagnosis(report, v1::HEALTH_WARNING, "processes",
                 "NVIDIA's driver hides those of other containers, so background tuning cannot "
                 "give way to them; "
                 "share the host's PID namespace, as with docker run --pid=host");
  }
}

void Doctor::AskWorker(const std::optional<v1::Device>& device,
                       v1::DiagnoseResponse& report) const {
  worker::Request request;
  request.set_diagnose(true);
  const absl::StatusOr<worker::Reply> reply =
      CallNewWorker(workers_, device, request, "the check", stop_);
  const std::string subject =
      device ? absl::StrCat("device ", device->index(), ": ", device->name()) : "drivers";
  if (!reply.ok() || reply->status() != v1::TRIAL_STATUS_OK) {
    return AddDiagnosis(
        report, v1::HEALTH_PROBLEM, subject,
        absl::StrCat(reply.ok() ? reply->detail() : reply.status().message(),
                     "\nTo see whether the sandbox is the cause, try honed --sandbox off"));
  }
  report.mutable_diagnoses()->MergeFrom(reply->diagnoses().diagnoses());
  if (device) {
    AddDiagnosis(report, v1::HEALTH_OK, subject,
                 absl::StrCat("builds and runs a kernel, with driver ", device->driver_version()));
  }
}

}  // namespace hone
