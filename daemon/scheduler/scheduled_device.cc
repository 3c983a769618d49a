#include "daemon/scheduler/scheduled_device.h"

#include "core/base/status.h"

namespace hone {

absl::Status ScheduledDevice::Wait() {
  const absl::Duration taken = unreported();
  reported_ += taken;
  const absl::Time start = device_->Now();
  absl::Status status = await_turn_(taken);
  paused_ += device_->Now() - start;
  return status;
}

absl::StatusOr<Outcome> ScheduledDevice::Flag(absl::StatusOr<Outcome> outcome) {
  if (outcome.ok()) outcome->shared = provider_.Shared();
  return outcome;
}

absl::StatusOr<std::optional<Build>> ScheduledDevice::TakeBuild(absl::Duration wait) {
  HONE_RETURN_IF_ERROR(Wait());
  return device_->TakeBuild(wait);
}

absl::StatusOr<Outcome> ScheduledDevice::LoadInputs(uint64_t seed,
                                                    const std::optional<Candidate>& source) {
  HONE_RETURN_IF_ERROR(Wait());
  return device_->LoadInputs(seed, source);
}

absl::StatusOr<Outcome> ScheduledDevice::Check(const Candidate& candidate, absl::Duration timeout,
                                               Memory memory) {
  HONE_RETURN_IF_ERROR(Wait());
  return Flag(device_->Check(candidate, timeout, memory));
}

absl::StatusOr<Outcome> ScheduledDevice::Time(const Candidate& candidate, absl::Duration timeout) {
  HONE_RETURN_IF_ERROR(Wait());
  return Flag(device_->Time(candidate, timeout));
}

}  // namespace hone
