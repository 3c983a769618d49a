#include "client/cpp/bindings.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/cpp/errors.h"
#include "core/base/spelling.h"
#include "core/workload/data/element.h"

namespace hone::library {
namespace {

// That of the widest OpenCL type. A CPU's driver uses a host pointer as it is.
constexpr uintptr_t kAlignment = sizeof(cl_long16);

// Where a buffer lies, as in runtime::MemoryFacts.
struct Extent {
  const void* allocation;
  size_t start;
  size_t end;
};

void CheckSize(const v1::Buffer& buffer, size_t size_bytes) {
  if (std::cmp_greater_equal(size_bytes, buffer.size_bytes())) return;
  throw BadInput("buffer ", buffer.name(), " has ", size_bytes, " bytes, but ",
                 ElementOf(buffer.type()).name, "[", absl::StrJoin(buffer.shape(), ", "),
                 "] needs ", buffer.size_bytes());
}

Extent Inspect(const v1::Buffer& buffer, const runtime::MemoryFacts& facts) {
  const auto bad = [&](const auto&... why) { return BadInput("buffer ", buffer.name(), why...); };
  if (facts.is_foreign) throw bad(" belongs to another context");
  CheckSize(buffer, facts.size_bytes);
  if (buffer.role() != v1::BUFFER_ROLE_IN && !facts.kernels_may_write) {
    throw bad(" is an output, but CL_MEM_READ_ONLY");
  }
  if (buffer.role() != v1::BUFFER_ROLE_OUT && !facts.kernels_may_read) {
    throw bad(" is an input, but CL_MEM_WRITE_ONLY");
  }
  if (facts.allocation == nullptr && facts.start % kAlignment != 0) {
    throw bad(" uses host memory that is not aligned to ", kAlignment,
              " bytes, as plans may assume");
  }
  return {facts.allocation, facts.start, facts.start + buffer.size_bytes()};
}

Extent Inspect(const v1::Buffer& buffer, const HostBinding* binding) {
  if (binding == nullptr || binding->data == nullptr) {
    throw BadInput("buffer ", buffer.name(), " is missing or null");
  }
  CheckSize(buffer, binding->size_bytes);
  if (buffer.role() != v1::BUFFER_ROLE_IN && !binding->writable) {
    throw BadInput("buffer ", buffer.name(), " is an output, but const");
  }
  const auto start = reinterpret_cast<uintptr_t>(binding->data);
  return {nullptr, start, start + buffer.size_bytes()};
}

// The binding of each buffer, or null where there is none.
template <typename AnyBinding>
std::vector<const AnyBinding*> InPlanOrder(std::span<const v1::Buffer> buffers,
                                           List<AnyBinding> bindings) {
  std::vector<const AnyBinding*> ordered(buffers.size());
  for (const AnyBinding& binding : bindings) {
    const auto found = std::ranges::find(buffers, binding.name, &v1::Buffer::name);
    if (found == buffers.end()) {
      const std::string name(binding.name);
      std::vector<std::string> names;
      for (const v1::Buffer& buffer : buffers) names.push_back(buffer.name());
      throw BadInput("unknown buffer \"", name, "\"", Suggestion(name, names));
    }
    if (std::exchange(ordered[found - buffers.begin()], &binding) != nullptr) {
      throw BadInput("buffer ", found->name(), " is given twice");
    }
  }
  return ordered;
}

void CheckOutputsApart(std::span<const v1::Buffer> buffers, const std::vector<Extent>& extents) {
  for (size_t k = 0; k < buffers.size(); ++k) {
    for (size_t j = 0; j < k; ++j) {
      const bool both_read =
          buffers[j].role() == v1::BUFFER_ROLE_IN && buffers[k].role() == v1::BUFFER_ROLE_IN;
      if (both_read || extents[j].allocation != extents[k].allocation) continue;
      if (extents[j].start < extents[k].end && extents[k].start < extents[j].end) {
        throw BadInput("buffers ", buffers[j].name(), " and ", buffers[k].name(),
                       " share memory, but plans are checked only with outputs of their own");
      }
    }
  }
}

}  // namespace

BoundMemory BindMemory(std::span<const v1::Buffer> buffers, List<Binding> bindings,
                       const runtime::Device& device) {
  const std::vector<const Binding*> ordered = InPlanOrder(buffers, bindings);
  BoundMemory bound{std::vector<runtime::Memory>(buffers.size())};
  std::vector<Extent> extents(buffers.size());
  for (size_t k = 0; k < buffers.size(); ++k) {
    if (ordered[k] == nullptr || ordered[k]->memory == nullptr) {
      throw BadInput("buffer ", buffers[k].name(), " is missing or null");
    }
    bound.memory[k] = runtime::Memory::Borrow(ordered[k]->memory);
    const runtime::MemoryFacts facts = device.FactsOf(bound.memory[k]);
    extents[k] = Inspect(buffers[k], facts);
    if (!facts.kernels_may_read) bound.write_only.push_back(k);
  }
  CheckOutputsApart(buffers, extents);
  return bound;
}

std::vector<std::byte*> BindMemory(std::span<const v1::Buffer> buffers,
                                   List<HostBinding> bindings) {
  const std::vector<const HostBinding*> ordered = InPlanOrder(buffers, bindings);
  std::vector<std::byte*> memory(buffers.size());
  std::vector<Extent> extents(buffers.size());
  for (size_t k = 0; k < buffers.size(); ++k) {
    extents[k] = Inspect(buffers[k], ordered[k]);
    memory[k] = static_cast<std::byte*>(const_cast<void*>(ordered[k]->data));
  }
  CheckOutputsApart(buffers, extents);
  return memory;
}

}  // namespace hone::library
