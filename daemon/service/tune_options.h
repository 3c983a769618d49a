#ifndef HONE_DAEMON_SERVICE_TUNE_OPTIONS_H_
#define HONE_DAEMON_SERVICE_TUNE_OPTIONS_H_

#include "absl/status/statusor.h"
#include "daemon/tuning/options.h"
#include "hone/v1/service.pb.h"

namespace hone {

// Validates a request's options, and fills in the defaults and a seed.
absl::StatusOr<JobOptions> ToJobOptions(const v1::TuneOptions& options);

v1::TuneOptions Describe(const JobOptions& options);

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_TUNE_OPTIONS_H_
