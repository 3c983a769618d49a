// The variables that tell a worker's ICD loader which drivers there are.

#ifndef HONE_DAEMON_POOL_DRIVER_LIST_H_
#define HONE_DAEMON_POOL_DRIVER_LIST_H_

#include <filesystem>
#include <vector>

#include "core/base/environment.h"

namespace hone {

// Makes the paths in them independent of the working directory.
void AnchorDriverPaths(Variables& variables);

// Khronos's loader and CUDA's add the drivers in OCL_ICD_FILENAMES to the others, but Debian 12's
// does not. So that a worker sees what applications do, this registers them all in `folder`, and
// names that in their place. Does nothing where that variable is unset.
void GatherDrivers(const std::filesystem::path& folder, Variables& variables);

// The folders that hold the libraries which the loader's .icd files name by their paths, and the
// prefixes that those are installed under, such as a conda environment.
std::vector<std::filesystem::path> DriverInstallations(const Variables& variables);

// A process has one C++ library, and a driver may need the newer one that is installed with it. If
// one of `folders` has a newer one than Hone's own, this has the workers load that.
void PreloadNewestCppLibrary(const std::vector<std::filesystem::path>& folders,
                             Variables& variables);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DRIVER_LIST_H_
