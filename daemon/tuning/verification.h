// The checks that a candidate takes before it is served.

#ifndef HONE_DAEMON_TUNING_VERIFICATION_H_
#define HONE_DAEMON_TUNING_VERIFICATION_H_

#include <string>

#include "absl/status/status.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Enough to catch a candidate that is wrong on every fifth launch, and to start each output with
// every kind of garbage. Cheap ones get more.
inline constexpr int kLeastRechecks = 6;

// Marks the trial as fit to serve, or fails it. It is checked again as applications use it: on new
// inputs each time, once with the outputs and the scratch as it left them and once with garbage
// there. Then it takes the race check. An error if the study turns out to be in dispute.
absl::Status Verify(TrialRecorder& recorder, Trial& trial);

// The race check of Verify() alone, which may fail the trial. It is spared if it has had one. A
// fault that was seen at other sizes stands, unless a run of every work-group at these acquits it.
absl::Status CheckRaces(TrialRecorder& recorder, Trial& trial);

// An error if the study has no reference and its candidates disagree. Wrong results that an earlier
// version of Hone stored cast their votes first.
absl::Status RequireAgreement(TrialRecorder& recorder);

// What a fault at other sizes means here, and the way out.
std::string RaceCheckFailureText(const RaceCheckFailure& failure);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_VERIFICATION_H_
