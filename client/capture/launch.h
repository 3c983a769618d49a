#ifndef HONE_CLIENT_CAPTURE_LAUNCH_H_
#define HONE_CLIENT_CAPTURE_LAUNCH_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "client/layer/records.h"

namespace hone::capture {

// Returns the contents of the buffer that is the launch's argument at this position.
using ReadBuffer = std::function<absl::StatusOr<std::string>(size_t argument)>;

struct CapturedLaunch {
  layer::LaunchRecord record;
  ReadBuffer read;
};

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_LAUNCH_H_
