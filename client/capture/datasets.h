#ifndef HONE_CLIENT_CAPTURE_DATASETS_H_
#define HONE_CLIENT_CAPTURE_DATASETS_H_

#include <set>
#include <string>
#include <vector>

#include "client/capture/launch.h"

namespace hone::capture {

// Returns the first launch of the most common layout, and up to two others that can share its
// workload as datasets. It prefers those that show another scalar to vary. `launches` must not be
// empty.
std::vector<CapturedLaunch> ChooseDatasets(std::vector<CapturedLaunch> launches);

// Names the scalars that have one value in all that ChooseDatasets() takes from `launches`, but
// that differ in the rest or are at the positions `varied`.
std::vector<std::string> FrozenScalars(const std::vector<CapturedLaunch>& launches,
                                       const std::set<size_t>& varied);

// Tells a person of those scalars.
std::string FrozenNotice(const std::vector<std::string>& names);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_DATASETS_H_
