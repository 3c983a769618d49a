#ifndef HONE_DAEMON_POOL_WORKER_DEVICE_H_
#define HONE_DAEMON_POOL_WORKER_DEVICE_H_

#include "daemon/pool/build_pool.h"
#include "daemon/pool/early_race_checks.h"
#include "daemon/pool/study_loader.h"

namespace hone {

// The workers of one device. They outlast a job, so that the next job need not start them.
struct DeviceWorkers {
  DeviceWorkers(const WorkerSettings& settings, const v1::Device& device, int builder_count)
      : settings(settings),
        timing_worker(settings, device),
        sanitized_workers(settings, device),
        builders(std::in_place, settings, device, builder_count) {}

  const WorkerSettings settings;
  Worker timing_worker;  // Runs the checks and the samples.
  SanitizedWorkers sanitized_workers;
  std::optional<BuildPool> builders;  // Never absent, but replaced to change their number.
};

// A real device, reached through its workers, for the length of one turn of a job.
class WorkerDevice : public JobDevice {
 public:
  // The references must outlive this object. Once `stop` is requested, every call fails with
  // CANCELLED. Without `data`, the checks use the manifest's data.
  WorkerDevice(DeviceWorkers& workers, const Study& study, absl::Duration timeout,
               std::stop_token stop, std::unique_ptr<CheckData> data = nullptr);
  // Logs where the time went.
  ~WorkerDevice() override;

  std::unique_ptr<JobDevice> AtSizes(const Study& study) override;
  absl::Time Now() override { return epoch_ + SteadyClock(); }
  absl::Duration TimeTaken() const override;
  v1::DeviceStats Stats() const override;
  absl::StatusOr<v1::DevicePeaks> Calibrate() override;
  int BuildSlots() const override;
  void StartBuild(const Candidate& candidate) override;
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override;
  void AbandonBuilds() override;
  std::string CallerDigest() const override { return data_->caller_digest(); }
  void ForgetInputs() override { loader_.ForgetAllocation(); }
  void UseDataset(const Dataset& dataset) override {
    data_->UseDataset(dataset);
    loader_.ForgetAllocation();
  }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override;
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                StartingMemory memory) override;
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override;
  absl::StatusOr<std::optional<worker::Inspection>> Inspect() override;
  absl::StatusOr<std::string> ReadPiece(int buffer, worker::Download::Version version,
                                        int64_t start_bytes) override {
    return loader_.Buffers().GetPiece(buffer, version, start_bytes,
                                      study_.buffers()[buffer].buffer().size_bytes());
  }
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override;
  void ExpectRaceChecks(const std::vector<Candidate>& candidates) override;
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& candidate) override;
  absl::StatusOr<v1::ExecutionStats> Count(const Candidate& candidate) override;
  absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& candidate,
                                              absl::Duration timeout) override;

 private:
  WorkerDevice(WorkerDevice& parent, const Study& study);

  // These two run a check if `check` is set, and else take a sample.
  absl::StatusOr<Outcome> RunWithRetry(const Candidate& candidate,
                                       std::optional<StartingMemory> check, absl::Duration timeout);
  absl::StatusOr<worker::Reply> RunOnce(const Candidate& candidate,
                                        std::optional<StartingMemory> check,
                                        absl::Duration timeout);
  Simulator MakeSimulator() {
    return {workers_.settings, study_, *data_, loader_.seed(), stop_, &workers_.sanitized_workers};
  }

  DeviceWorkers& workers_;
  Worker& worker_ = workers_.timing_worker;
  const Study& study_;
  const std::unique_ptr<CheckData> data_;
  const absl::Duration timeout_;
  const std::stop_token stop_;
  const absl::Time epoch_;
  const absl::Duration start_ = SteadyClock();
  WorkerDevice* const parent_ = nullptr;  // The device whose AtSizes() made this one.
  SecondsSpent own_spent_;
  SecondsSpent& spent_ = parent_ != nullptr ? parent_->spent_ : own_spent_;
  const int64_t earlier_run_count_ = worker_.work().run_count();
  // How many more bytes the runs at other sizes have moved than they would have at these.
  double extra_bytes_ = 0;
  StudyLoader loader_{worker_, study_, *data_, spent_, timeout_, stop_};
  int crashed_count_ = 0;  // The candidates whose first launch has failed in every attempt.
  EarlyRaceChecks early_race_checks_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_WORKER_DEVICE_H_
