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
#include "core/workload/workload.h"
#include "hone/v1/device.pb.h"

namespace hone {

// One study's results for export. It holds no Study, since an export may have 10,000 of them.
struct ExportedStudy {
  std::shared_ptr<const Workload> workload;
  Sizes sizes;
  v1::Device device;
  // The winner, which has passed under the device's driver. Empty if the study has only failures.
  std::string strategy;
  Params params;
  bool fails_elsewhere = false;  // The winner fails at other sizes, so it is never a neighbour.
  // The strategy and parameters of each failed candidate. None is served at these sizes as a
  // neighbour.
  std::vector<std::pair<std::string, Params>> failed;
  bool reference_failed = false;  // If so, the reference is not served at these sizes.
};

// Returns the header's text, with `prefix` before each of its names. Of several winners with the
// same workload, sizes and device name, the first is kept. Fails with INVALID_ARGUMENT if `prefix`
// is not a C identifier, or a winner is not a candidate of its workload. Pure; safe from any
// thread.
absl::StatusOr<std::string> WriteHeader(const std::vector<ExportedStudy>& winners,
                                        const std::string& prefix);

}  // namespace hone

#endif  // HONE_CORE_HEADER_HEADER_H_
