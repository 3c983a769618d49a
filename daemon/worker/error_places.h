#ifndef HONE_DAEMON_WORKER_ERROR_PLACES_H_
#define HONE_DAEMON_WORKER_ERROR_PLACES_H_

#include <string>
#include <vector>

#include "daemon/worker/tolerance.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

// Says where in an output the wrong elements lie, for a person. It reads the output on the host,
// and decides nothing: the verdict is the device's.
v1::OutputErrors LocateErrors(const v1::Buffer& layout, const runtime::Tolerance& tolerance,
                              const Contents& got, const Contents& want, const Contents& initial);

// Describes the marked indices, as in "all", "3, 992..999" or "6..7 and every 8 on, to 998..999".
std::string IndicesText(const std::vector<bool>& is_marked);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_ERROR_PLACES_H_
