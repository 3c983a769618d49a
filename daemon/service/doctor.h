#ifndef HONE_DAEMON_SERVICE_DOCTOR_H_
#define HONE_DAEMON_SERVICE_DOCTOR_H_

#include <filesystem>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "daemon/pool/worker.h"
#include "daemon/service/device_list.h"

namespace hone {

// Checks the installation as the daemon and its workers find it. Safe from any thread.
class Doctor {
 public:
  // `devices` must outlive it. `secrets` are the files that should be private.
  Doctor(WorkerSettings workers, DeviceList& devices, std::filesystem::path home,
         std::vector<std::string> secrets, std::stop_token stop)
      : workers_(std::move(workers)),
        devices_(devices),
        home_(std::move(home)),
        secrets_(std::move(secrets)),
        stop_(std::move(stop)) {}

  // Builds and runs a tiny kernel on each device, beside whatever job has it.
  v1::DiagnoseResponse Diagnose();

 private:
  void CheckFiles(v1::DiagnoseResponse& report) const;
  void CheckDevices(v1::DiagnoseResponse& report) const;
  void AskWorker(const std::optional<v1::Device>& device, v1::DiagnoseResponse& report) const;

  const WorkerSettings workers_;
  DeviceList& devices_;
  const std::filesystem::path home_;
  const std::vector<std::string> secrets_;
  const std::stop_token stop_;
  std::mutex mutex_;  // So that many calls start no more workers than one.
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_DOCTOR_H_
