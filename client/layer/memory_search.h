#ifndef HONE_CLIENT_LAYER_MEMORY_SEARCH_H_
#define HONE_CLIENT_LAYER_MEMORY_SEARCH_H_

#include <functional>
#include <string>
#include <vector>

namespace hone::layer {

// Looks through this process's memory for texts that seem to be OpenCL C with some of these
// kernels, and offers each to `accept` until that returns true. Returns whether it did.
//
// It reads at most 2 GiB and offers at most eight texts. Other threads may change or unmap the
// memory meanwhile. Safe from any thread.
bool FindSourceInMemory(const std::vector<std::string>& kernel_names,
                        const std::function<bool(const std::string& source)>& accept);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_MEMORY_SEARCH_H_
