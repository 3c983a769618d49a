#ifndef HONE_DAEMON_EXPLAIN_FINDINGS_H_
#define HONE_DAEMON_EXPLAIN_FINDINGS_H_

#include <string>
#include <vector>

#include "hone/v1/service.pb.h"

namespace hone {

// Says in at most five sentences what a person should learn from a profile, the most important
// first. Unremarkable figures get no sentence. Pure; safe from any thread.
std::vector<std::string> ListFindings(const v1::GetProfileResponse& profile);

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_FINDINGS_H_
