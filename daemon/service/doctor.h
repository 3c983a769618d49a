#ifndef HONE_DAEMON_SERVICE_DOCTOR_H_
#define HONE_DAEMON_SERVICE_DOCTOR_H_

#include <filesystem>
#include <stop_token>

#include "daemon/pool/worker.h"
#include "daemon/service/device_list.h"
#include "daemon/settings/settings.h"

namespace hone {

// Checks the installation for `hone doctor`, as the daemon and its workers see it. Safe from any
// thread.
class Doctor {
 public:
  // The references must outlive this object. Without TCP, `certificate_expiry` is infinite.
  Doctor(const Settings& settings, WorkerSettings workers, DeviceList& devices,
         std::filesystem::path home, absl::Time certificate_expiry, std::stop_token stop)
      : settings_(settings),
        workers_(std::move(workers)),
        devices_(devices),
        home_(std::move(home)),
        certificate_expiry_(certificate_expiry),
        stop_(std::move(stop)) {}

  // Builds and runs a tiny kernel on each device, even while a job is using that device.
  v1::DiagnoseResponse Diagnose();

 private:
  void CheckFiles(v1::DiagnoseResponse& report) const;
  void CheckAccess(v1::DiagnoseResponse& report) const;
  void CheckDevices(v1::DiagnoseResponse& report) const;
  // Has a new worker try `device`, or check the drivers if there is none.
  void AskWorker(const std::optional<v1::Device>& device, v1::DiagnoseResponse& report) const;

  const Settings& settings_;
  const WorkerSettings workers_;
  DeviceList& devices_;
  const std::filesystem::path home_;
  const absl::Time certificate_expiry_;
  const std::stop_token stop_;
  Mutex mutex_;  // Makes calls take turns, so that a flood of them starts few workers.
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_DOCTOR_H_
