// Writes tuning results as a C header, for programs that ship without a daemon. See docs/header.md.

#ifndef HONE_CORE_HEADER_HEADER_H_
#define HONE_CORE_HEADER_HEADER_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"
#include "core/workload/workload.h"
#include "hone/v1/device.pb.h"

namespace hone {

// One study's answer. Holds no Study, whose spaces are large: there may be 10,000.
struct Shipped {
  std::shared_ptr<const Workload> workload;
  Sizes sizes;
  v1::Device device;
  // A candidate that has passed under the device's driver. Empty for a study that has only
  // failures.
  std::string strategy;
  Params params;
  bool only_here = false;  // It has a fault at other sizes, so it is no neighbour.
  // The candidates that failed in this study, by strategy name. None is served here as a neighbour.
  std::vector<std::pair<std::string, Params>> failed;
  bool reference_failed = false;  // Then it is not served here either.
};

// The header's text, with `prefix` before each of its names. Of several winners with the same
// workload, sizes and device name, the first is kept. INVALID_ARGUMENT if `prefix` is not a C
// identifier, or if a winner is not a candidate of its workload. Pure; safe from any thread.
absl::StatusOr<std::string> WriteHeader(const std::vector<Shipped>& winners,
                                        const std::string& prefix);

}  // namespace hone

#endif  // HONE_CORE_HEADER_HEADER_H_
