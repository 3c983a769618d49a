#ifndef HONE_DAEMON_EXPLAIN_PRESENT_H_
#define HONE_DAEMON_EXPLAIN_PRESENT_H_

#include "daemon/store/explanations.h"
#include "daemon/store/results.h"

namespace hone {

// Fills in the profile that `request` asks for, from what is stored. The `study` of `response` must
// already be set. Never waits for a device.
absl::Status PresentProfile(const Study& study, const v1::GetProfileRequest& request,
                            ResultStore& results, ExplanationStore& explanations,
                            v1::GetProfileResponse& response);

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_PRESENT_H_
