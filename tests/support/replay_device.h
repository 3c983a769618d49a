#ifndef HONE_TESTS_SUPPORT_REPLAY_DEVICE_H_
#define HONE_TESTS_SUPPORT_REPLAY_DEVICE_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "daemon/tuning/job_device.h"

namespace hone {

// Plays back recorded or simulated timings on a clock of its own, so that a job which would take
// minutes takes milliseconds, and goes the same way each time.
class ReplayDevice : public JobDevice {
 public:
  struct Launch {
    Candidate candidate;
    bool is_check = false;
    int64_t of_device = 0;            // How many launches came before this one.
    int64_t of_candidate = 0;         // How many of those were of this candidate.
    int input_sets = 0;               // How often inputs have been loaded.
    uint64_t seed = 0;                // The seed of the inputs.
    std::optional<Candidate> source;  // What gave the right output, if there is no reference.
    StartingMemory memory = StartingMemory::kAsLeft;
    const Study* study = nullptr;  // Set on a device from AtSizes().
  };
  using Recording = std::function<absl::StatusOr<Outcome>(const Launch&)>;
  using BuildRecording = std::function<absl::Duration(const Candidate&)>;
  using ReferenceRecording = std::function<Outcome(const std::optional<Candidate>& source)>;
  using RaceRecording = std::function<absl::StatusOr<RaceOutcome>(const Candidate&)>;

  explicit ReplayDevice(Recording recording, int build_slots = 1,
                        absl::Duration build_time = absl::ZeroDuration())
      : recording_(std::move(recording)), build_slots_(build_slots), build_time_(build_time) {}

  // The result plays the same recording, whose launches then have these sizes.
  std::unique_ptr<JobDevice> AtSizes(const Study& study) override;
  absl::Time Now() override { return now_; }
  absl::Duration TimeTaken() const override { return taken_; }
  int BuildSlots() const override { return build_slots_; }
  void StartBuild(const Candidate& candidate) override {
    const absl::Duration time = builds_ ? builds_(candidate) : build_time_;
    building_.emplace(now_ + time, Build{candidate, {.time = time}});
  }
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override {
    if (building_.empty() || building_.begin()->first > now_ + wait) {
      now_ += wait;
      return std::nullopt;
    }
    now_ = std::max(now_, building_.begin()->first);
    return std::move(building_.extract(building_.begin()).mapped());
  }
  void AbandonBuilds() override { building_.clear(); }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override {
    ++input_sets_;
    seed_ = seed;
    source_ = source;
    return references_ ? references_(source) : Outcome();
  }
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                StartingMemory memory) override {
    return Play(candidate, /*is_check=*/true, memory, timeout);
  }
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override {
    return Play(candidate, /*is_check=*/false, StartingMemory::kAsLeft, timeout);
  }
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override {
    if (races_) return races_(candidate);
    RaceOutcome outcome;
    outcome.check.set_result(v1::RACE_CHECK_RESULT_SKIPPED);
    outcome.check.set_reason("this device has no counter");
    return outcome;
  }
  void ExpectRaceChecks(const std::vector<Candidate>& candidates) override {
    expected_race_checks_ = candidates;
  }
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& /*candidate*/) override {
    return passes_full_race_check_;
  }

  v1::DeviceStats Stats() const override { return {}; }
  absl::StatusOr<v1::DevicePeaks> Calibrate() override {
    return absl::UnimplementedError("this device has no peaks to measure");
  }
  absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& /*candidate*/,
                                              absl::Duration /*timeout*/) override {
    return absl::UnimplementedError("this device has no transfers to time");
  }
  absl::StatusOr<v1::ExecutionStats> Count(const Candidate& /*candidate*/) override {
    return absl::UnimplementedError("this device has no counter");
  }

  // Gives each candidate its own build time, in place of `build_time`.
  void SetBuildTimes(BuildRecording builds) { builds_ = std::move(builds); }
  // Unless this is set, the race check is skipped.
  void SetRaceOutcomes(RaceRecording races) { races_ = std::move(races); }
  void SetPassesFullRaceCheck(bool passes_full_race_check) {
    passes_full_race_check_ = passes_full_race_check;
  }
  // Unless this is set, the reference always succeeds.
  void SetReferenceOutcomes(ReferenceRecording references) { references_ = std::move(references); }
  const std::vector<Candidate>& expected_race_checks() const { return expected_race_checks_; }
  int64_t launch_count() const { return launch_count_; }
  const std::map<Candidate, int64_t>& launch_counts() const { return launch_counts_; }

 private:
  class Resized;

  absl::StatusOr<Outcome> Play(const Candidate& candidate, bool is_check, StartingMemory memory,
                               absl::Duration timeout) {
    absl::StatusOr<Outcome> outcome =
        recording_({candidate, is_check, launch_count_++, launch_counts_[candidate]++, input_sets_,
                    seed_, source_, memory, study_});
    if (outcome.ok() && outcome->time > timeout)
      outcome = Outcome{v1::TRIAL_STATUS_TIMED_OUT, "", timeout};
    if (!outcome.ok()) return outcome;
    const absl::Duration time = std::max(outcome->time, absl::Microseconds(1));
    now_ += time;
    taken_ += time;
    return outcome;
  }

  Recording recording_;
  RaceRecording races_;
  std::vector<Candidate> expected_race_checks_;
  bool passes_full_race_check_ = false;
  ReferenceRecording references_;
  BuildRecording builds_;
  int build_slots_;
  absl::Duration build_time_;
  absl::Time now_ = absl::UnixEpoch();
  absl::Duration taken_;
  std::multimap<absl::Time, Build> building_;  // By the time at which each ends.
  const Study* study_ = nullptr;
  int input_sets_ = 0;
  uint64_t seed_ = 0;
  std::optional<Candidate> source_;
  int64_t launch_count_ = 0;
  std::map<Candidate, int64_t> launch_counts_;
};

class ReplayDevice::Resized : public ReplayDevice {
 public:
  Resized(ReplayDevice& first, const Study& study) : ReplayDevice({}), first_(first), own_(study) {
    races_ = first.races_;
    passes_full_race_check_ = first.passes_full_race_check_;
  }

  absl::Time Now() override { return first_.Now(); }
  absl::Duration TimeTaken() const override { return first_.TimeTaken(); }
  void StartBuild(const Candidate& candidate) override { first_.StartBuild(candidate); }
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override {
    return first_.TakeBuild(wait);
  }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override {
    first_.study_ = &own_;
    return first_.LoadInputs(seed, source);
  }
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                StartingMemory memory) override {
    return first_.Check(candidate, timeout, memory);
  }
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override {
    return first_.Time(candidate, timeout);
  }

 private:
  ReplayDevice& first_;
  const Study& own_;
};

inline std::unique_ptr<JobDevice> ReplayDevice::AtSizes(const Study& study) {
  return std::make_unique<Resized>(*this, study);
}

}  // namespace hone

#endif  // HONE_TESTS_SUPPORT_REPLAY_DEVICE_H_
