// Follows each OpenCL program back to its source: through builds, binaries and links.

#ifndef HONE_CLIENT_LAYER_PROGRAMS_H_
#define HONE_CLIENT_LAYER_PROGRAMS_H_

#include <memory>
#include <string>
#include <vector>

#include "client/layer/driver.h"
#include "client/layer/sources.h"

namespace hone::layer {

// What an OpenCL program was built from. The layer keeps its own copy, because a driver may rewrite
// the options that it reports, and included files may change later.
struct ProgramBuild {
  std::string options;
  std::vector<GatheredFile> sources;
  uint64_t hash = 0;  // A hash of the options and the sources.
};

// Null if the program has not been built, or not from source that the layer has seen.
std::shared_ptr<const ProgramBuild> BuildOf(cl_program program);

void HookPrograms(DriverCalls& hooks);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_PROGRAMS_H_
