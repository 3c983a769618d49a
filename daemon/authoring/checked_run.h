#ifndef HONE_DAEMON_AUTHORING_CHECKED_RUN_H_
#define HONE_DAEMON_AUTHORING_CHECKED_RUN_H_

#include <functional>
#include <string>

#include "daemon/tuning/trial_recorder.h"

namespace hone {

// What trying, testing and comparing work with. The references must outlive its users.
struct Workbench {
  const JobOptions& options;
  JobDevice& device;
  ResultStore& store;
  JobTag job;
  // Tells a person what happens next. An error ends the work.
  std::function<absl::Status(const std::string&)> announce = [](auto&) { return absl::OkStatus(); };
};

inline constexpr const char* kNoReferenceNotice =
    "there is no reference, so the first candidate that runs defines the output, and may be the "
    "wrong one";

// Checks a candidate once on the recorder's inputs, and stores nothing. A failure of the machine is
// an error.
absl::StatusOr<Outcome> CheckOnce(TrialRecorder& recorder, const Candidate& candidate,
                                  StartingMemory memory);

// Describes how the candidate has fared, and stores nothing.
v1::Trial UnstoredTrial(const Study& study, const Candidate& candidate, const Outcome& outcome);

// Stores a failure, unless the candidate has failed before. Describes it, with its trial's id.
absl::StatusOr<v1::Trial> StoreFailure(TrialRecorder& recorder, const Candidate& candidate,
                                       const Outcome& failure);
absl::StatusOr<v1::Trial> StoreFailure(TrialRecorder& recorder, const Candidate& candidate,
                                       const RaceOutcome& failure);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_CHECKED_RUN_H_
