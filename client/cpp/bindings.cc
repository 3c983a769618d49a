#include "client/cpp/bindings.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/str_join.h"
#include "client/cpp/errors.h"
#include "core/base/spelling.h"
#include "core/workload/data/element.h"
#include "core/workload/data/record.h"

namespace hone::library {
namespace {

// That of the widest OpenCL type. A CPU's driver uses a host pointer as it is.
constexpr uintptr_t kAlignment = sizeof(cl_long16);

void CheckSize(const v1::Buffer& buffer, size_t size_bytes, size_t offset = 0) {
  if (std::cmp_greater_equal(size_bytes, buffer.size_bytes()) &&
      (offset == 0 || offset <= (size_bytes - buffer.size_bytes()) / ItemBytes(buffer))) {
    return;
  }
  throw BadInput("buffer ", buffer.name(), " has ", size_bytes, " bytes, but ",
                 ElementOf(buffer.type()).name, "[", absl::StrJoin(buffer.shape(), ", "),
                 "] needs ", buffer.size_bytes(),
                 offset == 0 ? "" : absl::StrCat(" from element ", offset, " on"));
}

Extent Inspect(const v1::Buffer& buffer, size_t offset, const runtime::MemoryFacts& facts,
               const runtime::Device& device) {
  const auto bad = [&](const auto&... why) { return BadInput("buffer ", buffer.name(), why...); };
  if (facts.is_foreign) throw bad(" belongs to another context or device");
  if (offset != 0 && !buffer.takes_offset())
    throw bad(" has an offset, which needs `offset = true` in the manifest");
  if (!buffer.has_image()) {
    if (!facts.image.empty()) throw bad(" is ", facts.image, ", but must be a buffer");
    CheckSize(buffer, facts.size_bytes, offset);
  } else if (const std::string wanted = device.DescribeImage(buffer); facts.image != wanted) {
    throw bad(" is ", facts.image.empty() ? "no image" : facts.image, ", but must be ", wanted);
  }
  if (buffer.role() != v1::BUFFER_ROLE_IN && !facts.kernels_may_write) {
    throw bad(" is an output, but CL_MEM_READ_ONLY");
  }
  if (buffer.role() != v1::BUFFER_ROLE_OUT && !buffer.partial() && !facts.kernels_may_read) {
    throw bad(" is an input, but CL_MEM_WRITE_ONLY");
  }
  if (facts.allocation == nullptr && facts.start % kAlignment != 0) {
    throw bad(device.info().language() == v1::LANGUAGE_CUDA ? " is" : " uses host memory that is",
              " not aligned to ", kAlignment, " bytes, as plans may assume");
  }
  const size_t start = facts.start + (offset == 0 ? 0 : offset * ItemBytes(buffer));
  return {facts.allocation, start, start + buffer.size_bytes()};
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

// The binding of each buffer and then of each scalar, or null where there is none.
template <typename AnyBinding>
absl::InlinedVector<const AnyBinding*, 16> InPlanOrder(const Parameters& parameters,
                                                       List<AnyBinding> bindings) {
  const auto& [buffers, scalars] = parameters;
  absl::InlinedVector<const AnyBinding*, 16> ordered(buffers.size() + scalars.size());
  for (const AnyBinding& binding : bindings) {
    const auto find_in = [&](const std::vector<v1::Buffer>& list) -> size_t {
      return std::ranges::find(list, binding.name, &v1::Buffer::name) - list.begin();
    };
    size_t position = find_in(buffers);
    const bool is_scalar = position == buffers.size();
    if (is_scalar) position += find_in(scalars);
    const bool has_value = binding.value.kind != Value::Kind::kNone;
    if (position < ordered.size() && is_scalar == has_value && ordered[position] == nullptr) {
      ordered[position] = &binding;
      continue;
    }
    const std::string name(binding.name);
    if (position == ordered.size()) {
      std::vector<std::string> names;
      for (const v1::Buffer& each : buffers) names.push_back(each.name());
      for (const v1::Buffer& each : scalars) names.push_back(each.name());
      throw BadInput("unknown ", has_value ? "scalar" : "buffer", " \"", name, "\"",
                     Suggestion(name, names));
    }
    const char* mismatch =
        has_value ? " is given a value, but needs memory" : " is given memory, but needs a value";
    throw BadInput(is_scalar ? "scalar " : "buffer ", name,
                   is_scalar == has_value ? " is given twice" : mismatch);
  }
  return ordered;
}

void Encode(const v1::Buffer& scalar, const Value& value, std::byte* out) {
  const auto bad = [&](const auto&... why) {
    return BadInput("scalar ", scalar.name(), " has the type ", RecordOf(scalar).name(), ", but ",
                    why...);
  };
  if (value.kind == Value::Kind::kBytes) {
    if (std::ssize(value.bytes) != scalar.size_bytes()) {
      throw bad("is given ", value.bytes.size(), " bytes in place of ", scalar.size_bytes());
    }
    std::ranges::copy(std::as_bytes(std::span(value.bytes)), out);
    return;
  }
  if (scalar.has_record()) throw bad("is given one number");
  const Element& element = ElementOf(scalar.type());
  const bool is_past_long = value.kind == Value::Kind::kUnsigned && value.integer < 0;
  if (!element.is_float()) {
    if (value.kind == Value::Kind::kReal) throw bad("is given a floating-point number");
    if (is_past_long ? element.type != v1::ELEMENT_TYPE_ULONG : !element.Holds(value.integer)) {
      throw bad("its value is out of that range");
    }
    return element.Encode(std::array{value.integer}, out);
  }
  // A cl_half is an unsigned integer that holds bits.
  if (element.size_bytes == 2 && value.kind == Value::Kind::kUnsigned)
    throw bad("is given an unsigned integer; pass a float");
  double real = is_past_long ? static_cast<double>(static_cast<uint64_t>(value.integer))
                             : static_cast<double>(value.integer);
  if (value.kind == Value::Kind::kReal) real = value.real;
  element.Encode(std::array{real}, out);
  double stored = 0;
  element.Decode(out, {&stored, 1});
  if (std::isfinite(real) && !std::isfinite(stored)) throw bad("its value is out of that range");
}

// `bindings` are the scalars'.
template <typename AnyBinding>
void BindScalars(const std::vector<v1::Buffer>& scalars,
                 std::span<const AnyBinding* const> bindings, runtime::CallValues& values) {
  for (size_t k = 0; k < scalars.size(); ++k) {
    if (bindings[k] == nullptr) throw BadInput("scalar ", scalars[k].name(), " is missing");
    const size_t start = values.scalars.size();
    values.scalars.resize(start + scalars[k].size_bytes());
    Encode(scalars[k], bindings[k]->value, &values.scalars[start]);
  }
}

void BindBuffer(const std::vector<v1::Buffer>& buffers, size_t k, const Binding* binding,
                const runtime::Device& device, BoundCall& bound) {
  if (binding == nullptr || binding->memory == nullptr) {
    throw BadInput("buffer ", buffers[k].name(), " is missing or null");
  }
  bound.memory[k] = runtime::Memory::Borrow(binding->memory);
  const runtime::MemoryFacts facts = device.FactsOf(bound.memory[k]);
  bound.extents[k] = Inspect(buffers[k], binding->offset, facts, device);
  if (!facts.kernels_may_read && !buffers[k].has_image()) bound.write_only.push_back(k);
  if (binding->offset == 0) return;
  bound.values.offsets.resize(buffers.size());
  bound.values.offsets[k] = static_cast<int64_t>(binding->offset);
}

BoundCall EmptyCall(size_t buffer_count) {
  constexpr size_t kRoomForScratch = 8;
  BoundCall bound;
  bound.memory.reserve(buffer_count + kRoomForScratch);
  bound.memory.resize(buffer_count);
  bound.extents.resize(buffer_count);
  return bound;
}

void CheckOutputsApart(std::span<const v1::Buffer> buffers, std::span<const Extent> extents) {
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

BoundCall BindCall(const Parameters& parameters, List<Binding> bindings,
                   const runtime::Device& device, const BoundCall* constants) {
  const std::vector<v1::Buffer>& buffers = parameters.buffers;
  const auto ordered = InPlanOrder(parameters, bindings);
  BoundCall bound = EmptyCall(buffers.size());
  if (constants != nullptr) bound.values = constants->values;
  for (size_t k = 0; k < buffers.size(); ++k) {
    if (constants == nullptr || !buffers[k].constant()) {
      BindBuffer(buffers, k, ordered[k], device, bound);
      continue;
    }
    if (ordered[k] != nullptr)
      throw BadInput("buffer ", buffers[k].name(), " is constant, so the operation has it already");
    bound.memory[k] = runtime::Memory::Borrow(constants->memory[k].native());
    bound.extents[k] = constants->extents[k];
  }
  BindScalars(parameters.scalars, std::span(ordered).subspan(buffers.size()), bound.values);
  CheckOutputsApart(buffers, bound.extents);
  return bound;
}

BoundCall BindConstants(const Parameters& parameters, List<Binding> bindings,
                        const runtime::Device& device) {
  const std::vector<v1::Buffer>& buffers = parameters.buffers;
  const auto ordered = InPlanOrder(parameters, bindings);
  BoundCall bound = EmptyCall(buffers.size());
  for (size_t k = 0; k < ordered.size(); ++k) {
    if (k < buffers.size() && buffers[k].constant()) {
      BindBuffer(buffers, k, ordered[k], device, bound);
    } else if (ordered[k] != nullptr) {
      throw BadInput(std::string(ordered[k]->name),
                     " is not an input with constant = true; give it at each run");
    }
  }
  return bound;
}

std::vector<std::byte*> BindCall(const Parameters& parameters, List<HostBinding> bindings,
                                 runtime::CallValues& values) {
  const std::vector<v1::Buffer>& buffers = parameters.buffers;
  const auto ordered = InPlanOrder(parameters, bindings);
  std::vector<std::byte*> memory(buffers.size());
  std::vector<Extent> extents(buffers.size());
  for (size_t k = 0; k < buffers.size(); ++k) {
    extents[k] = Inspect(buffers[k], ordered[k]);
    memory[k] = static_cast<std::byte*>(const_cast<void*>(ordered[k]->data));
  }
  BindScalars(parameters.scalars, std::span(ordered).subspan(buffers.size()), values);
  CheckOutputsApart(buffers, extents);
  return memory;
}

}  // namespace hone::library
