#ifndef HONE_DAEMON_SERVICE_DOCTOR_H_
#define HONE_DAEMON_SERVICE_DOCTOR_H_

#include <filesystem>
#include <mutex>
#include <stop_token>

#include "daemon/pool/worker.h"
#include "daemon/service/device_list.h"
#include "daemon/settings/settings.h"

namespace hone {

// Checks the installation as the daemon and its workers find it. Safe from any thread.
class Doctor {
 public:
  // The references must outlive it. `certificate_expiry` is infinite where there is no TCP.
  Doctor(const Settings& settings, WorkerSettings workers, DeviceList& devices,
         std::filesystem::path home, absl::Time certificate_expiry, std::stop_token stop)
      : settings_(settings),
        workers_(std::move(workers)),
        devices_(devices),
        home_(std::move(home)),
        certificate_expiry_(certificate_expiry),
        stop_(std::move(stop)) {}

  // Builds and runs a tiny kernel on each device, beside whatever job has it.
  v1::DiagnoseResponse Diagnose();

 private:
  void CheckFiles(v1::DiagnoseResponse& report) const;
  void CheckAccess(v1::DiagnoseResponse& report) const;
  void CheckDevices(v1::DiagnoseResponse& report) const;
  void AskWorker(const std::optional<v1::Device>& device, v1::DiagnoseResponse& report) const;

  const Settings& settings_;
  const WorkerSettings workers_;
  DeviceList& devices_;
  const std::filesystem::path home_;
  const absl::Time certificate_expiry_;
  const std::stop_token stop_;
  std::mutex mutex_;  // So that many calls start no more workers than one.
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_DOCTOR_H_
