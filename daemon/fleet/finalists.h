// Which of the other nodes' candidates deserve to be compared on this device.

#ifndef HONE_DAEMON_FLEET_FINALISTS_H_
#define HONE_DAEMON_FLEET_FINALISTS_H_

#include "absl/status/status.h"
#include "daemon/fleet/findings.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone::fleet {

// Whether a candidate that has no trial here looks as if it would have beaten `champion`.
bool IsOvertaken(const Champion& champion, const Findings& findings, TrialRecorder& recorder);

// In a study without a reference, gives some of the candidates that other nodes found to disagree a
// trial in `recorder`, so that their votes count here too.
absl::Status BringVoters(TrialRecorder& recorder, const Findings& findings);

// Gives the default candidate a trial in `recorder`, and the fleet's fastest few. If one of those
// is not as reported, the next move up.
absl::Status BringFinalists(TrialRecorder& recorder, const Findings& findings,
                            const JobOptions& options);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FINALISTS_H_
