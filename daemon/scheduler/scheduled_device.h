#ifndef HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_

#include <functional>
#include <memory>

#include "core/base/status.h"
#include "daemon/scheduler/device_provider.h"

namespace hone {

// Wraps a job's device, so that the job pauses whenever the scheduler wants, and so that each
// outcome says whether another process was using the device.
class ScheduledDevice : public JobDevice {
 public:
  // Is given the device time that the job has taken since the last call, and returns when the job
  // may go on. An error ends the job's turn.
  using AwaitPermission = std::function<absl::Status(absl::Duration taken)>;

  // `provider` must outlive this object.
  ScheduledDevice(std::unique_ptr<JobDevice> device, DeviceProvider& provider,
                  AwaitPermission await)
      : device_(std::move(device)), provider_(provider), await_(std::move(await)) {}

  std::unique_ptr<JobDevice> AtSizes(const Study& study) override {
    auto other = std::make_unique<ScheduledDevice>(device_->AtSizes(study), provider_, await_);
    other->first_ = first_;
    return other;
  }

  absl::Time Now() override { return device_->Now() - first_->paused_; }
  absl::Time Date() override { return device_->Date(); }
  absl::Duration TimeTaken() const override { return device_->TimeTaken(); }
  v1::DeviceStats Stats() const override { return device_->Stats(); }
  absl::StatusOr<v1::DevicePeaks> Calibrate() override { return device_->Calibrate(); }
  int BuildSlots() const override { return device_->BuildSlots(); }
  void StartBuild(const Candidate& candidate) override { device_->StartBuild(candidate); }
  void AbandonBuilds() override { device_->AbandonBuilds(); }

  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override {
    HONE_RETURN_IF_ERROR(Wait());
    return device_->TakeBuild(wait);
  }
  std::string CallerDigest() const override { return device_->CallerDigest(); }
  void ForgetInputs() override { device_->ForgetInputs(); }
  void UseDataset(const Dataset& dataset) override { device_->UseDataset(dataset); }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override {
    HONE_RETURN_IF_ERROR(Wait());
    return device_->LoadInputs(seed, source);
  }
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                StartingMemory memory) override {
    HONE_RETURN_IF_ERROR(Wait());
    return FlagIfShared(device_->Check(candidate, timeout, memory));
  }
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override {
    HONE_RETURN_IF_ERROR(Wait());
    return FlagIfShared(device_->Time(candidate, timeout));
  }

  absl::StatusOr<std::optional<worker::Inspection>> Inspect() override {
    return device_->Inspect();
  }
  absl::StatusOr<std::string> ReadPiece(int buffer, worker::Download::Version version,
                                        int64_t start_bytes) override {
    return device_->ReadPiece(buffer, version, start_bytes);
  }
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override {
    return device_->CheckRaces(candidate);
  }
  void ExpectRaceChecks(const std::vector<Candidate>& candidates) override {
    device_->ExpectRaceChecks(candidates);
  }
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& candidate) override {
    return device_->PassesFullRaceCheck(candidate);
  }
  absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& candidate,
                                              absl::Duration timeout) override {
    return device_->TimeStages(candidate, timeout);
  }
  absl::StatusOr<v1::ExecutionStats> Count(const Candidate& candidate) override {
    return device_->Count(candidate);
  }

  // The device time that the job has taken since it last waited for permission.
  absl::Duration unreported() const { return device_->TimeTaken() - first_->reported_; }

 private:
  absl::Status Wait() {
    const absl::Duration taken = unreported();
    first_->reported_ += taken;
    const absl::Time start = device_->Now();
    absl::Status status = await_(taken);
    first_->paused_ += device_->Now() - start;
    return status;
  }

  absl::StatusOr<Outcome> FlagIfShared(absl::StatusOr<Outcome> outcome) {
    if (outcome.ok()) outcome->shared = provider_.IsUsedByOthers();
    return outcome;
  }

  const std::unique_ptr<JobDevice> device_;
  DeviceProvider& provider_;
  const AwaitPermission await_;
  ScheduledDevice* first_ = this;  // Keeps the two times below for all devices from AtSizes().
  absl::Duration paused_;
  absl::Duration reported_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_
