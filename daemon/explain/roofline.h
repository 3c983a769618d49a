// Compares a candidate's rates with a device's peak rates. Pure; safe from any thread.

#ifndef HONE_DAEMON_EXPLAIN_ROOFLINE_H_
#define HONE_DAEMON_EXPLAIN_ROOFLINE_H_

#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "daemon/tuning/profile.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The kind of arithmetic whose peak a plan is compared with: tensor cores if its assembly uses
// them, doubles if a buffer holds them, halves if it enables them and has no buffer of floats, and
// otherwise floats.
v1::Precision PrecisionOf(const v1::Plan& plan);

// The FLOPs and the bytes each come from `stated`, or else from `counted`, which may be null. An
// error says why the point cannot be worked out.
absl::StatusOr<v1::RooflinePoint> PlaceOnRoofline(absl::Duration kernel_time, const Cost& stated,
                                                  const v1::ExecutionStats* counted,
                                                  v1::Precision precision,
                                                  const v1::DevicePeaks& peaks);

// Sets the percentages that can be worked out from the totals in `stats`, and from `peaks` if
// given.
void SetUtilization(v1::DeviceStats& stats, const std::optional<v1::DevicePeaks>& peaks);

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_ROOFLINE_H_
