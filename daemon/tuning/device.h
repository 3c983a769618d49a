#ifndef HONE_DAEMON_TUNING_DEVICE_H_
#define HONE_DAEMON_TUNING_DEVICE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/space/space.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// How one build, check or sample of a candidate went. A failure is a result, not an error.
struct Outcome {
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::string detail;
  absl::Duration time;  // Of the build by the wall clock, or of the launches by the device's.
  std::optional<double> joules;  // Of one run, if energy was measured.
  std::optional<bool> throttled;
  std::optional<bool> shared;  // With a process that is not a client.
  v1::Accuracy accuracy;
  std::vector<double> fingerprint;  // Some of a wrong output.
  v1::Vote vote;                    // Where that first differs. It has no seed.
  bool machines_fault = false;      // Then the failure says nothing of the candidate.

  bool ok() const { return status == v1::TRIAL_STATUS_OK; }
};

// How a race check went: a fault, or else how far the check got.
struct RaceOutcome {
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::string detail;
  v1::RaceCheck check;
};

// What a check finds in the outputs and the scratch when it starts.
enum class Memory : uint8_t {
  kPoisoned,  // Garbage, of another kind each time.
  kAsLeft,    // What the last run left, as in an application.
};

struct Build {
  Candidate candidate;
  Outcome outcome;
};

// All that a job knows of the device that runs its study. An error means that the job cannot go
// on: it was cancelled, the tolerance is of no use, or the driver failed. Used from one thread.
class Device {
 public:
  virtual ~Device() = default;

  // The clock for budgets, which stands still while the job is made to pause.
  virtual absl::Time Now() = 0;
  // The clock for records.
  virtual absl::Time Date() { return Now(); }
  // How much of the device's time the job has taken from its other users.
  virtual absl::Duration TimeTaken() const = 0;
  // The work that the job has given it, without the percentages.
  virtual v1::DeviceStats Stats() const { return {}; }
  // Measures its ceilings. Inputs must be loaded after it.
  virtual absl::StatusOr<v1::DevicePeaks> Calibrate() {
    return absl::UnimplementedError("this device has no peaks to measure");
  }

  // How many builds to keep under way.
  virtual int BuildSlots() const = 0;
  // Builds in the background. Builds end in any order.
  virtual void StartBuild(const Candidate& candidate) = 0;
  // A build that has ended, or nothing if none does within `wait`.
  virtual absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) = 0;
  // Discards the builds not yet taken, and returns once none can disturb a sample.
  virtual void AbandonBuilds() = 0;

  // Generates the inputs, and the right outputs for them: with `source` if the study has no
  // reference. Gives the outcome of that run, which must be good before any check or sample.
  virtual absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                             const std::optional<Candidate>& source) = 0;
  virtual absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                        Memory memory) = 0;
  virtual absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) = 0;
  // Looks for races and stray accesses, which right outputs can hide, without using the device.
  virtual absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& /*candidate*/) {
    RaceOutcome outcome;
    outcome.check.set_result(v1::RACE_CHECK_RESULT_SKIPPED);
    outcome.check.set_reason("this device has no counter");
    return outcome;
  }
  // Whether the race check runs every work-group at the study's own sizes without a fault.
  virtual absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& /*candidate*/) { return false; }

  // These explain a candidate that has passed. UNIMPLEMENTED means that it cannot be done here, and
  // its message says why.
  virtual absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& /*candidate*/,
                                                      absl::Duration /*timeout*/) {
    return absl::UnimplementedError("this device has no transfers to time");
  }

  virtual absl::StatusOr<v1::ExecutionStats> Count(const Candidate& /*candidate*/) {
    return absl::UnimplementedError("this device has no counter");
  }
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_DEVICE_H_
