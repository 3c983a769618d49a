#ifndef HONE_DAEMON_EXPLAIN_PRESENT_H_
#define HONE_DAEMON_EXPLAIN_PRESENT_H_

#include "daemon/store/explanations.h"
#include "daemon/store/results.h"

namespace hone {

// Fills in all that is stored, or follows from it, of the profile that `request` asks for.
// `response` must hold its `study`. Never waits for a device.
absl::Status PresentProfile(const Study& study, const v1::GetProfileRequest& request,
                            ResultStore& results, ExplanationStore& explanations,
                            v1::GetProfileResponse& response);

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_PRESENT_H_
