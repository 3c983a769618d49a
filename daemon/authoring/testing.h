#ifndef HONE_DAEMON_AUTHORING_TESTING_H_
#define HONE_DAEMON_AUTHORING_TESTING_H_

#include "daemon/authoring/checked_run.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

// Builds and checks a Spread of the workload's candidates, and race-checks one of each strategy.
//
// If `range` is given, `study` is one of its own. Listed sizes are all tested. Of spans, each
// candidate gets its awkward sizes, and the first failures are shrunk.
absl::StatusOr<v1::TestResult> TestWorkload(const Study& study, const v1::Range* range,
                                            const Workbench& bench);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_TESTING_H_
