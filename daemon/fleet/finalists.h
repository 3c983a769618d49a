// Which of the other nodes' candidates deserve to be compared on this device.

#ifndef HONE_DAEMON_FLEET_FINALISTS_H_
#define HONE_DAEMON_FLEET_FINALISTS_H_

#include "absl/status/status.h"
#include "daemon/fleet/findings.h"
#include "daemon/tuning/lab.h"

namespace hone::fleet {

// Whether a candidate that has no trial here looks as if it would have beaten `champion`.
bool IsOvertaken(const Champion& champion, const Findings& findings, Lab& lab);

// In a study without a reference, gives some of the candidates that other nodes found to disagree a
// trial in `lab`, so that their votes count here too.
absl::Status BringVoters(Lab& lab, const Findings& findings);

// Gives the default candidate a trial in `lab`, and the fleet's fastest few. If one of those is not
// as reported, the next move up.
absl::Status BringFinalists(Lab& lab, const Findings& findings, const JobOptions& options);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FINALISTS_H_
