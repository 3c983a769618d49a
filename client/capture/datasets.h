#ifndef HONE_CLIENT_CAPTURE_DATASETS_H_
#define HONE_CLIENT_CAPTURE_DATASETS_H_

#include <vector>

#include "client/capture/launch.h"

namespace hone::capture {

// Returns the first launch, and up to two others that can share its workload as datasets. It
// prefers those that show another scalar to vary. `launches` must not be empty.
std::vector<CapturedLaunch> ChooseDatasets(std::vector<CapturedLaunch> launches);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_DATASETS_H_
