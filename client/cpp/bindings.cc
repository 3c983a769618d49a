#include "client/cpp/bindings.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/cpp/errors.h"
#include "core/base/spelling.h"
#include "core/workload/element.h"

namespace hone::library {
namespace {

// That of the widest OpenCL type. A CPU's driver uses a host pointer as it is.
constexpr uintptr_t kAlignment = sizeof(cl_long16);

// Where a buffer lies in its allocation, which for a sub-buffer is its parent. The host's
// memory, also under CL_MEM_USE_HOST_PTR, counts as one allocation.
struct Extent {
  cl_mem allocation;
  size_t start;
  size_t end;
};

template <typename T>
T MemoryInfo(cl_mem memory, cl_mem_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle.
  const cl_int status = clGetMemObjectInfo(memory, name, sizeof(T), &value, nullptr);
  if (status != CL_SUCCESS) throw cl::Error(status, "clGetMemObjectInfo");
  return value;
}

void CheckSize(const v1::Buffer& buffer, size_t size_bytes) {
  if (std::cmp_greater_equal(size_bytes, buffer.size_bytes())) return;
  throw BadInput("buffer ", buffer.name(), " has ", size_bytes, " bytes, but ",
                 ElementOf(buffer.type()).name, "[", absl::StrJoin(buffer.shape(), ", "),
                 "] needs ", buffer.size_bytes());
}

Extent Inspect(const v1::Buffer& buffer, cl_mem memory, cl_context context) {
  const auto bad = [&](const auto&... why) { return BadInput("buffer ", buffer.name(), why...); };
  if (memory == nullptr) throw bad(" is missing or null");
  if (MemoryInfo<cl_context>(memory, CL_MEM_CONTEXT) != context) {
    throw bad(" belongs to another context");
  }
  CheckSize(buffer, MemoryInfo<size_t>(memory, CL_MEM_SIZE));
  const auto flags = MemoryInfo<cl_mem_flags>(memory, CL_MEM_FLAGS);
  if (buffer.role() != v1::BUFFER_ROLE_IN && (flags & CL_MEM_READ_ONLY) != 0) {
    throw bad(" is an output, but CL_MEM_READ_ONLY");
  }
  if (buffer.role() != v1::BUFFER_ROLE_OUT && (flags & CL_MEM_WRITE_ONLY) != 0) {
    throw bad(" is an input, but CL_MEM_WRITE_ONLY");
  }
  const auto parent = MemoryInfo<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT);
  cl_mem allocation = parent == nullptr ? memory : parent;
  size_t start = parent == nullptr ? 0 : MemoryInfo<size_t>(memory, CL_MEM_OFFSET);
  if ((MemoryInfo<cl_mem_flags>(allocation, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    start += reinterpret_cast<uintptr_t>(MemoryInfo<void*>(allocation, CL_MEM_HOST_PTR));
    allocation = nullptr;
    if (start % kAlignment != 0) {
      throw bad(" uses host memory that is not aligned to ", kAlignment,
                " bytes, as plans may assume");
    }
  }
  return {allocation, start, start + buffer.size_bytes()};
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

// The binding of each of the plan's buffers, or null where there is none.
template <typename AnyBinding>
std::vector<const AnyBinding*> InPlanOrder(const v1::Plan& plan, List<AnyBinding> bindings) {
  const auto& buffers = plan.buffers();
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

void CheckOutputsApart(const v1::Plan& plan, const std::vector<Extent>& extents) {
  const auto& buffers = plan.buffers();
  for (int k = 0; k < buffers.size(); ++k) {
    for (int j = 0; j < k; ++j) {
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

std::vector<BoundBuffer> Bind(const v1::Plan& plan, List<Binding> bindings, cl_context context) {
  const std::vector<const Binding*> ordered = InPlanOrder(plan, bindings);
  std::vector<BoundBuffer> bound(ordered.size());
  std::vector<Extent> extents(ordered.size());
  for (int k = 0; k < plan.buffers_size(); ++k) {
    cl_mem memory = ordered[k] != nullptr ? ordered[k]->memory : nullptr;
    extents[k] = Inspect(plan.buffers(k), memory, context);
    bound[k] = {memory, (MemoryInfo<cl_mem_flags>(memory, CL_MEM_FLAGS) & CL_MEM_WRITE_ONLY) != 0};
  }
  CheckOutputsApart(plan, extents);
  return bound;
}

std::vector<std::byte*> Bind(const v1::Plan& plan, List<HostBinding> bindings) {
  const std::vector<const HostBinding*> ordered = InPlanOrder(plan, bindings);
  std::vector<std::byte*> memory(ordered.size());
  std::vector<Extent> extents(ordered.size());
  for (int k = 0; k < plan.buffers_size(); ++k) {
    extents[k] = Inspect(plan.buffers(k), ordered[k]);
    memory[k] = static_cast<std::byte*>(const_cast<void*>(ordered[k]->data));
  }
  CheckOutputsApart(plan, extents);
  return memory;
}

}  // namespace hone::library
