#ifndef HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_
#define HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_

#include <functional>
#include <memory>

#include "daemon/scheduler/device_provider.h"

namespace hone {

// A device as the scheduler lends it to a job: each use waits for its turn, and samples say whether
// the device was shared.
class ScheduledDevice : public Device {
 public:
  // Is told how much of the device's time has been taken since its last call, and returns when the
  // job may go on. An error ends the job's turn.
  using AwaitTurn = std::function<absl::Status(absl::Duration taken)>;

  // `provider` must outlive it.
  ScheduledDevice(std::unique_ptr<Device> device, DeviceProvider& provider, AwaitTurn await_turn)
      : device_(std::move(device)), provider_(provider), await_turn_(std::move(await_turn)) {}

  absl::Time Now() override { return device_->Now() - paused_; }
  absl::Time Date() override { return device_->Date(); }
  absl::Duration TimeTaken() const override { return device_->TimeTaken(); }
  v1::DeviceStats Stats() const override { return device_->Stats(); }
  absl::StatusOr<v1::DevicePeaks> Calibrate() override { return device_->Calibrate(); }
  int BuildSlots() const override { return device_->BuildSlots(); }
  void StartBuild(const Candidate& candidate) override { device_->StartBuild(candidate); }
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override;
  void AbandonBuilds() override { device_->AbandonBuilds(); }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override;
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                Memory memory) override;
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override;

  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override {
    return device_->CheckRaces(candidate);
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

  // What has been taken since the last wait for a turn.
  absl::Duration unreported() const { return device_->TimeTaken() - reported_; }

 private:
  absl::Status Wait();
  absl::StatusOr<Outcome> Flag(absl::StatusOr<Outcome> outcome);

  const std::unique_ptr<Device> device_;
  DeviceProvider& provider_;
  const AwaitTurn await_turn_;
  absl::Duration paused_;
  absl::Duration reported_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SCHEDULER_SCHEDULED_DEVICE_H_
