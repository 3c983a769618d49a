#ifndef HONE_DAEMON_TUNING_REPLAY_DEVICE_H_
#define HONE_DAEMON_TUNING_REPLAY_DEVICE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "daemon/tuning/device.h"

namespace hone {

// Plays back recorded or simulated timings on a clock of its own, so that a job which would take
// minutes takes milliseconds, and goes the same way each time.
class ReplayDevice : public Device {
 public:
  struct Launch {
    Candidate candidate;
    bool is_check = false;
    int64_t of_device = 0;            // How many launches came before this one.
    int64_t of_candidate = 0;         // How many of those were of this candidate.
    int input_sets = 0;               // How often inputs have been loaded.
    uint64_t seed = 0;                // The seed of the inputs.
    std::optional<Candidate> source;  // What gave the right output, if there is no reference.
    Memory memory = Memory::kAsLeft;
  };
  using Recording = std::function<absl::StatusOr<Outcome>(const Launch&)>;
  using BuildRecording = std::function<absl::Duration(const Candidate&)>;
  using ReferenceRecording = std::function<Outcome(const std::optional<Candidate>& source)>;
  using RaceRecording = std::function<absl::StatusOr<RaceOutcome>(const Candidate&)>;

  explicit ReplayDevice(Recording recording, int build_slots = 1,
                        absl::Duration build_time = absl::ZeroDuration())
      : recording_(std::move(recording)), build_slots_(build_slots), build_time_(build_time) {}

  absl::Time Now() override { return now_; }
  absl::Duration TimeTaken() const override { return taken_; }
  int BuildSlots() const override { return build_slots_; }
  void StartBuild(const Candidate& candidate) override;
  absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) override;
  void AbandonBuilds() override { building_.clear(); }
  absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                     const std::optional<Candidate>& source) override;
  absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                Memory memory) override;
  absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) override;
  absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) override {
    return races_ ? races_(candidate) : Device::CheckRaces(candidate);
  }
  absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& /*candidate*/) override {
    return passes_full_race_check_;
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
  int64_t launch_count() const { return launch_count_; }
  const std::map<Candidate, int64_t>& launch_counts() const { return launch_counts_; }

 private:
  absl::StatusOr<Outcome> Play(const Candidate& candidate, bool is_check, Memory memory,
                               absl::Duration timeout);

  Recording recording_;
  RaceRecording races_;
  bool passes_full_race_check_ = false;
  ReferenceRecording references_;
  BuildRecording builds_;
  int build_slots_;
  absl::Duration build_time_;
  absl::Time now_ = absl::UnixEpoch();
  absl::Duration taken_;
  std::multimap<absl::Time, Build> building_;  // By the time at which each ends.
  int input_sets_ = 0;
  uint64_t seed_ = 0;
  std::optional<Candidate> source_;
  int64_t launch_count_ = 0;
  std::map<Candidate, int64_t> launch_counts_;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_REPLAY_DEVICE_H_
