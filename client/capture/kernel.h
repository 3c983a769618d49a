#ifndef HONE_CLIENT_CAPTURE_KERNEL_H_
#define HONE_CLIENT_CAPTURE_KERNEL_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/capture/build_options.h"
#include "client/capture/source_analysis.h"
#include "client/layer/records.h"
#include "core/workload/files.h"

namespace hone::capture {

// A kernel captured from a user's program, with the files that it was built from.
struct Kernel {
  static Kernel Read(layer::KernelRecord record);

  // Returns, for each dimension of a launch, the extents that divide it and that the device allows.
  std::vector<std::vector<uint64_t>> LocalExtents(const layer::Shape& shape) const;
  // Whether `local` is a work-group size that a driver could choose for that launch.
  bool Allows(const layer::Shape& shape, const layer::Extents& local) const;
  // Returns a name that depends only on the kernel, source, options, device, driver and global
  // size.
  std::string WorkloadName(const layer::Shape& shape) const;

  layer::KernelRecord record;  // Its texts are valid UTF-8, and its files have moved to `sources`.
  absl::Status status;         // Why the kernel cannot be a workload. If not OK, ignore the rest.
  BuildOptions options;
  Bundle sources;
  std::string inlined;  // The sources as one text.
  SourceAnalysis code;
  std::string digest;
};

// Returns the extents that are in use, as in "8192x8192".
std::string ExtentsText(const layer::Extents& extents);

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_KERNEL_H_
