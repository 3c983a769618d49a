#ifndef HONE_DAEMON_POOL_WORKER_DEVICE_H_
#define HONE_DAEMON_POOL_WORKER_DEVICE_H_

#include <cstdint>
#include <map>
#include <set>
#include <stop_token>

#include "daemon/pool/crew.h"
#include "daemon/tuning/device.h"
#include "daemon/workload/study.h"

namespace hone {

// A real device, reached through its crew, for the length of one job. When a fault ends the timing
// worker, the next call starts another and loads the same inputs into it.
class WorkerDevice : public Device {
 public:
  // The references must outlive it. Once `stop` is requested, every call gives CANCELLED.
  WorkerDevice(Crew& crew, const Study& study, absl::Duration timeout, std::stop_token stop);
  // Logs where the time went.
  ~WorkerDevice() override;

  absl::Time Now() override { return epoch_ + SteadyClock(); }
  absl::Duration TimeTaken() const override;
  v1::DeviceStats Stats() const override;
  absl::StatusOr<v1::DevicePeaks> Calibrate() override;
  int BuildSlots() const override;
  void StartBuild(const Candidate& candidate) override;
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override;
  void AbandonBuilds() override;
  absl::Status LoadInputs(uint64_t seed) override;
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout) override;
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override;
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override;
  absl::StatusOr<v1::ExecutionStats> Count(const Candidate& candidate) override;
  absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& candidate,
                                              absl::Duration timeout) override;

 private:
  // A run from the host's memory also needs the bands in flight, on the device and pinned.
  static constexpr int kHostRunMemoryFactor = 4;

  // A candidate that the timing worker holds.
  struct Prepared {
    int64_t id = 0;
    int64_t last_use = 0;
    int launch_count = 0;
  };

  // Seconds that the job has spent waiting for each thing.
  struct Spent {
    double allocating = 0, generating = 0, reference = 0, builders = 0, programs = 0, checks = 0,
           samples = 0;
    // Of the reference, its launches; and the builders' own time.
    double reference_launches = 0, builds = 0;
    double counter = 0;
  };

  absl::Status Allocate();
  absl::Status Upload(int buffer, bool expected, const std::string& bytes);
  absl::Status Generate();
  absl::Status RunReference();
  absl::Status Chore(const worker::Request& request, const char* activity, absl::Duration timeout);
  absl::StatusOr<worker::Reply> Prepare(const Candidate& candidate);
  absl::StatusOr<Outcome> Judge(const Candidate& candidate, bool is_check, absl::Duration timeout);
  absl::StatusOr<worker::Reply> Launch(const Candidate& candidate, bool is_check,
                                       absl::Duration timeout);
  CallLimits Limits(const char* activity, absl::Duration timeout) const;

  Crew& crew_;
  const Study& study_;
  const absl::Duration timeout_;
  const std::stop_token stop_;
  const absl::Time epoch_;
  const absl::Duration start_ = SteadyClock();
  bool allocated_ = false;
  bool reference_verified_ = false;
  uint64_t seed_ = 0;
  Spent spent_;
  std::map<Candidate, Prepared> prepared_;
  std::set<Candidate> launched_;
  int64_t uses_ = 0;
  int64_t scratch_bytes_ = 0;  // The most that any plan has needed.
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_DEVICE_H_
