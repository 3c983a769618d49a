#ifndef HONE_CLIENT_CPP_BINDINGS_H_
#define HONE_CLIENT_CPP_BINDINGS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "hone/client.h"
#include "runtime/backend.h"

namespace hone::library {

struct BoundMemory {
  std::vector<runtime::Memory> memory;
  // The positions of the outputs that no kernel may be given, since a plan may read its outputs.
  std::vector<size_t> write_only;
};

// The memory of each of `buffers`, in their order. Throws Error unless `bindings` names exactly
// those, each in the device's context, large enough, and fit for its role.
BoundMemory BindMemory(std::span<const v1::Buffer> buffers, List<Binding> bindings,
                       const runtime::Device& device);

// The same for the host's memory.
std::vector<std::byte*> BindMemory(std::span<const v1::Buffer> buffers, List<HostBinding> bindings);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_BINDINGS_H_
