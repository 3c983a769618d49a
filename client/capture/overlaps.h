// Turns a launch's buffers that overlap in part into one buffer, which each of their arguments
// gets. The kernel then starts by moving each pointer to its own part.

#ifndef HONE_CLIENT_CAPTURE_OVERLAPS_H_
#define HONE_CLIENT_CAPTURE_OVERLAPS_H_

#include <string>

#include "client/capture/launch.h"
#include "core/workload/files.h"

namespace hone::capture {

// Returns the launch with one buffer for each set of overlapping ones, and the rest as its repeats.
CapturedLaunch JoinOverlaps(const CapturedLaunch& launch);

// Adds the statements that move the pointers to each definition of the kernel in `sources`.
// `launch` is one that JoinOverlaps() has given. Lines keep their numbers.
absl::Status MovePointers(const std::string& kernel, const layer::LaunchRecord& launch,
                          Bundle& sources);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_OVERLAPS_H_
