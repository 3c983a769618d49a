#ifndef HONE_CLIENT_CPP_BINDINGS_H_
#define HONE_CLIENT_CPP_BINDINGS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hone/client.h"
#include "runtime/backend.h"

namespace hone::library {

// What a workload takes, at some sizes.
struct Parameters {
  Parameters() = default;
  explicit Parameters(const v1::Plan& plan)
      : buffers(plan.buffers().begin(), plan.buffers().end()),
        scalars(plan.scalars().begin(), plan.scalars().end()) {}

  std::vector<v1::Buffer> buffers;
  std::vector<v1::Buffer> scalars;
};

// Where a buffer's data lies, as in runtime::MemoryFacts.
struct Extent {
  const void* allocation = nullptr;
  size_t start = 0;
  size_t end = 0;
};

// A call's arguments, by their positions in the plan. The memory is borrowed.
struct BoundCall {
  std::vector<runtime::Memory> memory;
  runtime::CallValues values;
  absl::InlinedVector<Extent, 8> extents;
  // The positions of the outputs that no kernel may be given, since a plan may read its outputs.
  std::vector<size_t> write_only;
};

// Throws Error unless `bindings` names exactly the parameters, with each buffer in the device's
// context, large enough, and fit for its role. With `constants`, from BindConstants(), it must
// leave those out.
BoundCall BindCall(const Parameters& parameters, List<Binding> bindings,
                   const runtime::Device& device, const BoundCall* constants = nullptr);
// The same for the constant inputs alone. Other buffers have no memory in the result.
BoundCall BindConstants(const Parameters& parameters, List<Binding> bindings,
                        const runtime::Device& device);

// The same for the host's memory.
std::vector<std::byte*> BindCall(const Parameters& parameters, List<HostBinding> bindings,
                                 runtime::CallValues& values);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_BINDINGS_H_
