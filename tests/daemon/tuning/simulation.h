#ifndef HONE_TESTS_DAEMON_TUNING_SIMULATION_H_
#define HONE_TESTS_DAEMON_TUNING_SIMULATION_H_

#include <cmath>
#include <memory>
#include <random>
#include <string>

#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/job.h"
#include "tests/support/replay_device.h"
#include "tests/support/studies.h"

namespace hone {

using Launch = ReplayDevice::Launch;

// The position of the candidate's WG in its list.
inline int Position(const Launch& launch) { return static_cast<int>(launch.candidate.choice[0]); }

inline Outcome Took(double millis) { return {.time = absl::Milliseconds(millis)}; }

// The candidate at `position` takes 1 ms, and the rest 2 ms.
inline ReplayDevice::Recording Fastest(int position) {
  return [position](const Launch& launch) { return Took(Position(launch) == position ? 1 : 2); };
}

// A run that takes `millis` at a power of `watts`. As on a real device, a check measures no energy.
inline Outcome UsedPower(const Launch& launch, double millis, double watts) {
  Outcome outcome = Took(millis);
  if (!launch.is_check) outcome.joules = watts * millis / 1000;
  return outcome;
}

// The candidate at position 1 uses 2 J, and the rest 6 J in less time.
inline Outcome SecondIsFrugal(const Launch& launch) {
  return Position(launch) == 1 ? UsedPower(launch, 40, 50) : UsedPower(launch, 10, 600);
}

inline std::string WgOf(const Answer& answer) { return answer.best.params().at("WG"); }

// Runs real jobs with a real store on replayed timings.
struct Simulation {
  // The study's one parameter, WG, takes the values from 0 to `count` - 1.
  explicit Simulation(int count, uint64_t seed = 1) : rng(seed) {
    options.seed = seed;
    Edit(count);
  }

  void Edit(int count, Edits edits = {}, const Sizes& sizes = {}) {
    const std::string values = absl::StrCat("'range(", count, ")'");
    edits.emplace_back("[64, 32]", values);
    study = Must(MakeStudy(Edited(edits), sizes));
  }

  // The objective holds until the next Edit().
  void SetObjective(v1::Objective objective) {
    study = Must(Study::Create({study, &study->workload()}, study->sizes(), study->device(),
                               v1::CACHE_MODE_COLD, objective));
  }

  absl::StatusOr<v1::TuneResult> Tune(const ReplayDevice::Recording& recording) {
    return RunJob(*study, options, Open(recording), store, {.id = ++job_count});
  }

  ReplayDevice& Open(const ReplayDevice::Recording& recording) {
    device = std::make_unique<ReplayDevice>(recording, build_slots, build_time);
    device->SetRaceOutcomes(races);
    device->SetPassesFullRaceCheck(passes_full_race_check);
    device->SetReferenceOutcomes(references);
    return *device;
  }

  // Tunes, and gives the winner's WG.
  int Winner(const ReplayDevice::Recording& recording) {
    return std::stoi(Must(Tune(recording)).best().params().at("WG"));
  }

  double Noise(double deviation) { return std::exp(std::normal_distribution(0.0, deviation)(rng)); }

  int64_t Launches(uint32_t position) const {
    const auto found = device->launch_counts().find({0, {position}});
    return found == device->launch_counts().end() ? 0 : found->second;
  }

  absl::Status Check(const ReplayDevice::Recording& recording) {
    return CheckAnswer(*study, options, Open(recording), store, {.id = ++job_count});
  }

  // Leaves the trials as a version of Hone without verifications and votes stored them.
  void StripToRelease() {
    for (StoredTrial& stored : Trials()) {
      stored.trial.clear_verification();
      stored.vote.reset();
      Must(store.Save(*study, {&stored}));
    }
  }

  Answer Ask() { return Must(FindAnswer(store, *study)); }

  std::vector<StoredTrial> Trials() { return Must(store.Trials(study->key(), Samples::kWith)); }

  Rng rng;
  JobOptions options{.search = SearchMethod::kExhaustive, .lockstep = true};
  int build_slots = 1;
  absl::Duration build_time;
  ReplayDevice::RaceRecording races;
  bool passes_full_race_check = false;
  ReplayDevice::ReferenceRecording references;
  int64_t job_count = 0;
  std::unique_ptr<Database> database = Must(Database::Open(":memory:"));
  ResultStore store{*database};
  std::shared_ptr<const Study> study;
  std::unique_ptr<ReplayDevice> device;
};

}  // namespace hone

#endif  // HONE_TESTS_DAEMON_TUNING_SIMULATION_H_
