#ifndef HONE_CLIENT_LAYER_MEMORY_SEARCH_H_
#define HONE_CLIENT_LAYER_MEMORY_SEARCH_H_

#include <functional>
#include <string>
#include <vector>

namespace hone::layer {

// The line that is added to a source from memory, by which any later recording knows its origin.
inline constexpr const char* kFoundInMemory =
    "// Hone found this source in the program's memory, and left out its comments.\n";

// Looks through this process's memory for texts that are wholly OpenCL C with some of these
// kernels, and offers each without its comments to `accept` until that returns true. Returns
// whether it did. `options` are those that the texts will be built with.
//
// It reads at most 2 GiB and offers at most eight texts. Outside the executable and its libraries
// it reads only resident pages. Other threads may change or unmap the memory meanwhile. Safe from
// any thread.
bool FindSourceInMemory(const std::vector<std::string>& kernel_names, const std::string& options,
                        const std::function<bool(const std::string& source)>& accept);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_MEMORY_SEARCH_H_
