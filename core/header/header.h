// Writes tuning results as a C header, for programs that ship without a daemon. See
// docs/guides/header.md.

#ifndef HONE_CORE_HEADER_HEADER_H_
#define HONE_CORE_HEADER_HEADER_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"
#include "core/workload/target.h"
#include "core/workload/workload.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/range.pb.h"

namespace hone {

// One study's results for export. It holds no Study, since an export may have 10,000 of them.
struct ExportedStudy {
  std::shared_ptr<const Workload> workload;
  Sizes sizes;
  v1::Device device;
  // The plan to serve, which has passed under the device's driver. Empty if none has.
  std::string strategy;
  Params params;
  // Whether it may be served at other sizes: it is a winner or a pin, and has no fault elsewhere.
  bool is_neighbor = true;
  // The strategy and parameters of each failed candidate. None is served at these sizes as a
  // neighbour.
  std::vector<std::pair<std::string, Params>> failed;
  bool reference_failed = false;  // If so, the reference is not served at these sizes.
  // If set, this entry holds only the portfolio for all sizes on the device. A member that has
  // failed is left out.
  std::shared_ptr<const v1::Portfolio> portfolio;
  // Gives the code of a candidate that has a target. A member that gets none is left out.
  BinarySource compile;
};

// Returns the header's text, with `prefix` before each of its names. Of several winners with the
// same workload, sizes and device name, the first is kept. Fails with INVALID_ARGUMENT if `prefix`
// is not a C identifier, or a winner is not a candidate of its workload, and as `compile` does for
// a winner. Safe from any thread.
absl::StatusOr<std::string> WriteHeader(const std::vector<ExportedStudy>& winners,
                                        const std::string& prefix);

}  // namespace hone

#endif  // HONE_CORE_HEADER_HEADER_H_
