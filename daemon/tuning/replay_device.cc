#include "daemon/tuning/replay_device.h"

#include <algorithm>

namespace hone {

void ReplayDevice::StartBuild(const Candidate& candidate) {
  const absl::Duration time = builds_ ? builds_(candidate) : build_time_;
  building_.emplace(now_ + time, Build{candidate, {.time = time}});
}

absl::StatusOr<std::optional<Build>> ReplayDevice::TakeBuild(absl::Duration wait) {
  if (building_.empty() || building_.begin()->first > now_ + wait) {
    now_ += wait;
    return std::nullopt;
  }
  now_ = std::max(now_, building_.begin()->first);
  return std::move(building_.extract(building_.begin()).mapped());
}

absl::StatusOr<Outcome> ReplayDevice::LoadInputs(uint64_t seed,
                                                 const std::optional<Candidate>& source) {
  ++input_sets_;
  seed_ = seed;
  source_ = source;
  return references_ ? references_(source) : Outcome();
}

absl::StatusOr<Outcome> ReplayDevice::Check(const Candidate& candidate, absl::Duration timeout,
                                            Memory memory) {
  return Play(candidate, /*is_check=*/true, memory, timeout);
}

absl::StatusOr<Outcome> ReplayDevice::Time(const Candidate& candidate, absl::Duration timeout) {
  return Play(candidate, /*is_check=*/false, Memory::kAsLeft, timeout);
}

absl::StatusOr<Outcome> ReplayDevice::Play(const Candidate& candidate, bool is_check, Memory memory,
                                           absl::Duration timeout) {
  absl::StatusOr<Outcome> outcome =
      recording_({candidate, is_check, launch_count_++, launch_counts_[candidate]++, input_sets_,
                  seed_, source_, memory});
  if (outcome.ok() && outcome->time > timeout)
    outcome = Outcome{v1::TRIAL_STATUS_TIMED_OUT, "", timeout};
  if (!outcome.ok()) return outcome;
  const absl::Duration time = std::max(outcome->time, absl::Microseconds(1));
  now_ += time;
  taken_ += time;
  return outcome;
}

}  // namespace hone
