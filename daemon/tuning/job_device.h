#ifndef HONE_DAEMON_TUNING_JOB_DEVICE_H_
#define HONE_DAEMON_TUNING_JOB_DEVICE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/workload/study.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone {

// How one build, check or sample of a candidate went. A failure is a result, not an error.
struct Outcome {
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::string detail;            // For a build that has succeeded, its log.
  absl::Duration time;           // How long the build or the run took.
  std::optional<double> joules;  // Of one run, if energy was measured.
  std::optional<bool> throttled;
  std::optional<bool> shared;  // Whether a process other than a client was using the device.
  v1::Accuracy accuracy;
  absl::Duration prepare_time;      // Of a check. It is not part of `time`.
  std::vector<double> fingerprint;  // Some of the values of a wrong output.
  v1::Vote vote;                    // Where a wrong output first differs. Its seed is not set.
  bool machines_fault = false;      // If set, the failure says nothing about the candidate.
  std::string printed;              // The start of what the kernels have printed.

  bool ok() const { return status == v1::TRIAL_STATUS_OK; }
};

// How a race check went: a fault, or else how far the check got.
struct RaceOutcome {
  v1::TrialStatus status = v1::TRIAL_STATUS_OK;
  std::string detail;
  v1::RaceCheck check;
};

// What the outputs and the scratch buffers hold when a check starts.
enum class StartingMemory : uint8_t {
  kPoisoned,  // Garbage, of a different kind each time.
  kAsLeft,    // What the last run left, as in an application.
};

struct Build {
  Candidate candidate;
  Outcome outcome;
};

// All that a job knows of the device that runs its study. An error means that the job cannot go on:
// it was cancelled, the tolerance cannot tell right from wrong, or the driver failed. Used from one
// thread.
class JobDevice {
 public:
  virtual ~JobDevice() = default;

  // The same device for another study, such as one at other sizes. The two share their clock, their
  // totals and their builds, and only the last to load inputs may use those. The argument and this
  // device must outlive the result. Several results may run CheckRaces() at once.
  virtual std::unique_ptr<JobDevice> AtSizes(const Study& study) = 0;

  // The clock for budgets, which stands still while the job is made to pause.
  virtual absl::Time Now() = 0;
  // The clock for the dates that are stored.
  virtual absl::Time Date() { return Now(); }
  // How much of the device's time the job has taken from its other users.
  virtual absl::Duration TimeTaken() const = 0;
  // The totals of the work that the job has given the device, without the percentages.
  virtual v1::DeviceStats Stats() const = 0;
  // Measures the device's peak rates. The inputs must be loaded again afterwards.
  virtual absl::StatusOr<v1::DevicePeaks> Calibrate() = 0;

  // How many builds to keep under way.
  virtual int BuildSlots() const = 0;
  // Starts a build in the background. Builds end in any order.
  virtual void StartBuild(const Candidate& candidate) = 0;
  // Gives a build that has ended, or nothing if none ends within `wait`.
  virtual absl::StatusOr<std::optional<Build>> TakeBuild(absl::Duration wait) = 0;
  // Discards the builds not yet taken, and returns once none can disturb a sample.
  virtual void AbandonBuilds() = 0;

  // That of the attached caller whose data the checks use, if there is one.
  virtual std::string CallerDigest() const { return ""; }
  // Has LoadInputs() take the files of the study's dataset, or of one of its siblings.
  virtual void UseDataset(const Dataset& /*dataset*/) {}
  // Has LoadInputs() allocate anew, as it must once another result of AtSizes() has loaded its own.
  virtual void ForgetInputs() {}
  // Generates the inputs, and computes the right outputs for them. In a study without a reference,
  // `source` computes those. Gives the outcome of that run, which must be OK before any check or
  // sample.
  virtual absl::StatusOr<Outcome> LoadInputs(uint64_t seed,
                                             const std::optional<Candidate>& source) = 0;
  virtual absl::StatusOr<Outcome> Check(const Candidate& candidate, absl::Duration timeout,
                                        StartingMemory memory) = 0;
  virtual absl::StatusOr<Outcome> Time(const Candidate& candidate, absl::Duration timeout) = 0;
  // What the last check has left, or nothing if that has ended the worker. The inputs are then
  // loaded again.
  virtual absl::StatusOr<std::optional<worker::Inspection>> Inspect() { return std::nullopt; }
  // Gives some of a buffer from `start_bytes` on. Call Inspect() first.
  virtual absl::StatusOr<std::string> ReadPiece(int /*buffer*/,
                                                worker::Download::Version /*version*/,
                                                int64_t /*start_bytes*/) {
    return absl::UnimplementedError("this device has no buffers");
  }
  // Looks for data races and accesses out of bounds, which right outputs can hide. It runs in a
  // simulator, and does not use the device.
  virtual absl::StatusOr<RaceOutcome> CheckRaces(const Candidate& candidate) = 0;
  // Says that CheckRaces() is likely to be called for one of these candidates, the likeliest first,
  // and not for those of an earlier call. The device may begin, where that disturbs no sample.
  virtual void ExpectRaceChecks(const std::vector<Candidate>& /*candidates*/) {}
  // Whether the race check runs every work-group at the study's own sizes without a fault.
  virtual absl::StatusOr<bool> PassesFullRaceCheck(const Candidate& candidate) = 0;

  // These two explain the performance of a candidate that has passed. UNIMPLEMENTED means that the
  // measurement is not possible here, and its message says why.
  virtual absl::StatusOr<v1::StageTimings> TimeStages(const Candidate& candidate,
                                                      absl::Duration timeout) = 0;

  virtual absl::StatusOr<v1::ExecutionStats> Count(const Candidate& candidate) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_JOB_DEVICE_H_
