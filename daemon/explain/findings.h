#ifndef HONE_DAEMON_EXPLAIN_FINDINGS_H_
#define HONE_DAEMON_EXPLAIN_FINDINGS_H_

#include <string>
#include <vector>

#include "hone/v1/service.pb.h"

namespace hone {

// What a person should take from a profile's records, the most telling first: five sentences at
// most, and none for a figure that is unremarkable. Pure; safe from any thread.
std::vector<std::string> DrawFindings(const v1::GetProfileResponse& profile);

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_FINDINGS_H_
