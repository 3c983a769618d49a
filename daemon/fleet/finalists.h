// Picks the other nodes' candidates that are worth comparing on this device.

#ifndef HONE_DAEMON_FLEET_FINALISTS_H_
#define HONE_DAEMON_FLEET_FINALISTS_H_

#include "absl/status/status.h"
#include "daemon/fleet/study_reports.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone::fleet {

// Whether a candidate that has no trial here is reported to be faster than `winner`.
bool HasFasterResult(const ReportedWinner& reported, const StudyReports& reports,
                     TrialRecorder& recorder);

// In a study without a reference, runs some of the candidates that other nodes found to disagree,
// so that their votes count here too.
absl::Status TryVoters(TrialRecorder& recorder, const StudyReports& reports);

// Runs the default candidate and the fleet's fastest few. If one of those fails or is far slower
// than reported, the next fastest are run too.
absl::Status TryFinalists(TrialRecorder& recorder, const StudyReports& reports);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FINALISTS_H_
