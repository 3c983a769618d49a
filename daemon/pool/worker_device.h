#ifndef HONE_DAEMON_POOL_WORKER_DEVICE_H_
#define HONE_DAEMON_POOL_WORKER_DEVICE_H_

#include <cstdint>
#include <map>
#include <set>
#include <stop_token>

#include "absl/cleanup/cleanup.h"
#include "core/workload/study.h"
#include "daemon/pool/check_data.h"
#include "daemon/pool/decoys.h"
#include "daemon/pool/device_workers.h"
#include "daemon/tuning/device.h"

namespace hone {

// A real device, reached through its workers, for the length of one job. When a fault ends the
// timing worker, the next call starts another and loads the same inputs into it.
class WorkerDevice : public Device {
 public:
  // The references must outlive it. Once `stop` is requested, every call gives CANCELLED. Without
  // `data`, the checks use the manifest's.
  WorkerDevice(DeviceWorkers& workers, const Study& study, absl::Duration timeout,
               std::stop_token stop, std::unique_ptr<CheckData> data = nullptr);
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
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override;
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                Memory memory) override;
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override;
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override;
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& candidate) override;
  absl::StatusOr<v1::ExecutionStats> Count(const Candidate& candidate) override;
  absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& candidate,
                                              absl::Duration timeout) override;

 private:
  // A run from the host's memory also needs the bands in flight, on the device and pinned.
  static constexpr int kHostRunMemoryFactor = 4;
  static constexpr absl::Duration kChoreTimeout = absl::Seconds(60);

  // A candidate that the timing worker holds.
  struct Prepared {
    int64_t id = 0;
    int64_t last_use = 0;
    int launch_count = 0;
    int poison_round = 0;
  };

  // Seconds that the job has spent waiting for each thing.
  struct Spent {
    double allocating = 0, generating = 0, reference = 0, builders = 0, programs = 0, checks = 0,
           samples = 0;
    // Of the reference, its launches; and the builders' own time.
    double reference_launches = 0, builds = 0;
    double counter = 0;
  };

  // Adds the time until the end of the scope to `seconds`.
  static auto Charge(double& seconds) {
    return absl::Cleanup([&seconds, start = SteadyClock()] {
      seconds += absl::ToDoubleSeconds(SteadyClock() - start);
    });
  }
  static Outcome ToOutcome(const worker::Reply& reply);
  static int64_t ScratchBytes(const v1::Plan& plan);

  // In worker_inputs.cc. A reply is that of the reference's run.
  absl::StatusOr<Outcome> TryToLoadInputs();
  absl::Status ReloadInputs();
  absl::Status Allocate();
  WorkerBuffers TimersBuffers();
  bool RunsReference() const { return study_.reference() && !data_->computes_answers(); }
  absl::StatusOr<worker::Reply> PrepareReference();
  absl::StatusOr<worker::Reply> CallReference(const worker::Request& request, const char* activity);
  absl::StatusOr<worker::Reply> Draw(uint64_t seed);
  absl::StatusOr<worker::Reply> RepeatReference(worker::Reply first);

  // For a request that runs no candidate, so that any failure is an error.
  absl::StatusOr<worker::Reply> RequireSuccess(const worker::Request& request, const char* activity,
                                               absl::Duration timeout = kChoreTimeout);
  absl::StatusOr<worker::Reply> Prepare(const Candidate& candidate);
  // Each makes a check if `check` is given, and else takes a sample.
  absl::StatusOr<Outcome> RunWithRetry(const Candidate& candidate, std::optional<Memory> check,
                                       absl::Duration timeout);
  absl::StatusOr<worker::Reply> Launch(const Candidate& candidate, std::optional<Memory> check,
                                       absl::Duration timeout);
  CallLimits Limits(const char* activity, absl::Duration timeout) const;

  DeviceWorkers& workers_;
  const Study& study_;
  const std::unique_ptr<CheckData> data_;
  const absl::Duration timeout_;
  const std::stop_token stop_;
  const absl::Time epoch_;
  const absl::Duration start_ = SteadyClock();
  bool allocated_ = false;
  bool reference_prepared_ = false;
  bool reference_repeats_ = false;
  uint64_t seed_ = 0;
  std::optional<Candidate> source_;
  DecoyTest decoys_{study_};
  Spent spent_;
  std::map<Candidate, Prepared> prepared_;
  int crashed_count_ = 0;  // The candidates whose first launch has failed each time.
  int64_t uses_ = 0;
  int64_t scratch_bytes_ = 0;  // The most that any plan has needed.
  int64_t reference_scratch_bytes_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_DEVICE_H_
