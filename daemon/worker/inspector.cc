#include "daemon/worker/inspector.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "absl/strings/str_cat.h"
#include "hone/worker/inspect_source.h"

namespace hone {
namespace {

constexpr size_t kGpuGroupSize = 256;
constexpr size_t kGroupsPerUnit = 8;
constexpr cl_ulong kMostFlushBytes = 256 << 20;
constexpr cl_ulong kLeastFlushBytes = 32 << 20;
constexpr cl_ulong kFlushStrideBytes = 32;

using Found = std::array<cl_ulong, 4>;  // One group's result from the kernel `compare`.

std::string OptionsFor(const Element& element, size_t group_size) {
  constexpr std::array kBits = {"uchar", "ushort", "uint", "ulong"};
  constexpr std::array kMantissa = {0, 10, 23, 52};
  const int width = std::countr_zero(static_cast<unsigned>(element.size_bytes));
  return absl::StrCat("-DBITS=", kBits[width],
                      " -DMANTISSA=", element.is_float() ? kMantissa[width] : 0,
                      " -DGROUP=", group_size);
}

}  // namespace

Inspector::Inspector(const Context& context)
    : context_(context),
      group_size_(context.is_cpu() ? 1
                                   : std::bit_floor(std::min<size_t>(
                                         kGpuGroupSize, context.info.max_work_group_size()))),
      group_count_(kGroupsPerUnit * context.info.compute_units()),
      found_(context.context, CL_MEM_READ_WRITE, group_count_ * sizeof(Found)) {}

Inspector::Kernels& Inspector::KernelsFor(v1::ElementType type) {
  if (!kernels_.contains(type)) {
    const cl::Program program(context_.context, std::string(kInspectSource));
    program.build({context_.device}, OptionsFor(ElementOf(type), group_size_).c_str());
    kernels_[type] = {
        {program, "poison"}, {program, "compare"}, {program, "checksum"}, {program, "flush"}};
  }
  return kernels_[type];
}

template <typename... Arguments>
void Inspector::Launch(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
  context_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, group_count_ * group_size_,
                                      group_size_);
}

void Inspector::Poison(const v1::Buffer& layout, const cl::Buffer& out, const cl::Buffer& want,
                       uint64_t seed) {
  Launch(KernelsFor(layout.type()).poison, out, want, ElementCount(layout), seed);
}

Difference Inspector::Compare(const v1::Buffer& layout, const cl::Buffer& got,
                              const cl::Buffer& want, std::optional<Tolerance> tolerance) {
  const bool wide = layout.type() == v1::ELEMENT_TYPE_DOUBLE;
  const auto launch = [&](auto real) {
    const Tolerance given = tolerance.value_or(Tolerance());
    using Real = decltype(real);
    Launch(KernelsFor(layout.type()).compare, got, want, ElementCount(layout),
           cl_int{tolerance ? 0 : 1}, static_cast<Real>(given.atol), static_cast<Real>(given.rtol),
           found_);
  };
  wide ? launch(double{}) : launch(float{});
  std::vector<Found> groups(group_count_);
  context_.queue.enqueueReadBuffer(found_, CL_TRUE, 0, groups.size() * sizeof(Found),
                                   groups.data());

  Found all = {0, CL_ULONG_MAX, 0, 0};
  for (const Found& group : groups) {
    all = {all[0] + group[0], std::min(all[1], group[1]), std::max(all[2], group[2]),
           std::max(all[3], group[3])};
  }
  const auto real = [&](cl_ulong bits) -> double {
    return wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  };
  return {all[0], all[1], real(all[2]), real(all[3])};
}

uint32_t Inspector::Checksum(const v1::Buffer& layout, const cl::Buffer& data) {
  uint32_t sum = 0;
  context_.queue.enqueueWriteBuffer(found_, CL_TRUE, 0, sizeof sum, &sum);
  Launch(KernelsFor(layout.type()).checksum, data, ElementCount(layout), found_);
  context_.queue.enqueueReadBuffer(found_, CL_TRUE, 0, sizeof sum, &sum);
  return sum;
}

void Inspector::FlushCaches() {
  if (zeros_bytes_ == 0) {
    // GPUs under-report their caches: an H100 says 4 MiB and has 50 MB.
    const cl_ulong twice_reported = 2 * context_.device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>();
    zeros_bytes_ = std::min<cl_ulong>(
        context_.is_cpu() ? std::clamp(twice_reported, kLeastFlushBytes, kMostFlushBytes)
                          : kMostFlushBytes,
        context_.info.max_allocation_bytes() / 4 / kFlushStrideBytes * kFlushStrideBytes);
    zeros_ = cl::Buffer(context_.context, CL_MEM_READ_WRITE, zeros_bytes_);
    context_.queue.enqueueFillBuffer(zeros_, cl_uint{0}, 0, zeros_bytes_);
  }
  // The kernel is the same in every type's program, so any that is built will do.
  Kernels& any = KernelsFor(kernels_.empty() ? v1::ELEMENT_TYPE_FLOAT : kernels_.begin()->first);
  Launch(any.flush, zeros_, zeros_bytes_ / kFlushStrideBytes);
}

}  // namespace hone
