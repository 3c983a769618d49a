// Measures the part of a profile that needs the device.

#ifndef HONE_DAEMON_EXPLAIN_MEASURE_H_
#define HONE_DAEMON_EXPLAIN_MEASURE_H_

#include <optional>

#include "daemon/store/explanations.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// Whether the request needs anything that is not stored. Fails if it names a trial that cannot be
// explained.
absl::StatusOr<bool> NeedsMeasuring(const Study& study, const v1::GetProfileRequest& request,
                                    ResultStore& results, ExplanationStore& explanations);

// Measures and stores whatever the request needs and the store lacks: the device's peaks, a check
// of the study's answer, and each candidate's stage timings and execution counts. If the request
// names a second trial, gives the speed-up over that.
absl::StatusOr<std::optional<v1::Speedup>> MeasureProfile(const Study& study,
                                                          const v1::GetProfileRequest& request,
                                                          JobDevice& device, ResultStore& results,
                                                          ExplanationStore& explanations,
                                                          JobTag job = {});

}  // namespace hone

#endif  // HONE_DAEMON_EXPLAIN_MEASURE_H_
