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
// What a driver may add to a kernel's local memory, for alignment or for its own use.
constexpr int64_t kLocalSlackBytes = 1024;

using Found = std::array<cl_ulong, 5>;  // One group's result from the kernel `compare`.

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
  while (!kernels_.contains(type)) {
    const cl::Program program(context_.context, std::string(kInspectSource));
    program.build({context_.device}, OptionsFor(ElementOf(type), group_size_).c_str());
    Kernels built = {{program, "poison"},  {program, "poison_local"}, {program, "exchange"},
                     {program, "compare"}, {program, "checksum"},     {program, "flush"}};
    // A kernel's own limit may be below the device's, as on Arm's GPUs.
    size_t limit = group_size_;
    for (const cl::Kernel& kernel : {built.poison, built.poison_local, built.exchange,
                                     built.compare, built.checksum, built.flush}) {
      limit = std::min(limit, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context_.device));
    }
    if (limit > 0 && limit < group_size_) {
      group_size_ = std::bit_floor(limit);
      kernels_.clear();
    } else {
      kernels_[type] = std::move(built);
    }
  }
  return kernels_[type];
}

Inspector::Kernels& Inspector::AnyKernels() {
  return KernelsFor(kernels_.empty() ? v1::ELEMENT_TYPE_FLOAT : kernels_.begin()->first);
}

template <typename... Arguments>
void Inspector::Launch(cl::Kernel& kernel, const Arguments&... arguments) {
  cl_uint position = 0;
  (kernel.setArg(position++, arguments), ...);
  context_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, group_count_ * group_size_,
                                      group_size_);
}

void Inspector::Poison(const v1::Buffer& layout, const cl::Buffer& out, const cl::Buffer& want,
                       uint64_t seed, int round) {
  Launch(KernelsFor(layout.type()).poison, out, want, ElementCount(layout), seed,
         static_cast<cl_uint>(round));
}

void Inspector::PoisonLocalMemory(int64_t size_bytes, uint64_t seed) {
  if (size_bytes == 0) return;
  // Each of a CPU's threads reuses the start of one block. A GPU places several groups in a unit.
  int64_t bytes = context_.info.local_memory_bytes() - kLocalSlackBytes;
  if (context_.is_cpu()) bytes = std::min(bytes, size_bytes + kLocalSlackBytes);
  const auto count = static_cast<cl_uint>(bytes / sizeof(cl_uint));
  Launch(AnyKernels().poison_local, cl::Local(count * sizeof(cl_uint)), count, seed);
}

void Inspector::Exchange(const v1::Buffer& layout, const cl::Buffer& a, const cl::Buffer& b) {
  Launch(KernelsFor(layout.type()).exchange, a, b, ElementCount(layout));
}

Difference Inspector::CompareBits(const v1::Buffer& layout, const cl::Buffer& got,
                                  const cl::Buffer& want) {
  return Compare(layout, got, want, cl::Buffer(), Tolerance(), Mode::kBits);
}

Difference Inspector::Compare(const v1::Buffer& layout, const cl::Buffer& got,
                              const cl::Buffer& want, const cl::Buffer& initial,
                              const Tolerance& tolerance, worker::Decoy decoy) {
  Mode mode = Mode::kValues;
  if (decoy == worker::DECOY_ZEROS) mode = Mode::kZeros;
  if (decoy == worker::DECOY_DOUBLED) mode = Mode::kDoubled;
  return Compare(layout, decoy == worker::DECOY_UNTOUCHED ? initial : got, want,
                 tolerance.by_change ? initial : cl::Buffer(), tolerance, mode);
}

Difference Inspector::Compare(const v1::Buffer& layout, const cl::Buffer& got,
                              const cl::Buffer& want, const cl::Buffer& initial,
                              const Tolerance& tolerance, Mode mode) {
  const bool wide = layout.type() == v1::ELEMENT_TYPE_DOUBLE;
  const std::array terms = {tolerance.atol,       tolerance.rtol,        tolerance.tiny_limit,
                            tolerance.tiny_atol,  tolerance.change_atol, tolerance.change_rtol,
                            tolerance.least_rtol, tolerance.few_ulps,    tolerance.median};
  std::array<float, terms.size()> narrow_terms{};
  std::ranges::copy(terms, narrow_terms.begin());
  const auto launch = [&](const auto& reals) {
    Launch(KernelsFor(layout.type()).compare, got, want, initial, ElementCount(layout),
           static_cast<cl_int>(mode), reals, found_);
  };
  wide ? launch(terms) : launch(narrow_terms);
  std::vector<Found> groups(group_count_);
  context_.queue.enqueueReadBuffer(found_, CL_TRUE, 0, groups.size() * sizeof(Found),
                                   groups.data());

  Found all = {0, 0, CL_ULONG_MAX, 0, 0};
  for (const Found& group : groups) {
    all = {all[0] + group[0], all[1] + group[1], std::min(all[2], group[2]),
           std::max(all[3], group[3]), std::max(all[4], group[4])};
  }
  const auto real = [&](cl_ulong bits) -> double {
    return wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
  };
  return {all[0], all[1], all[2], real(all[3]), real(all[4])};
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
  Launch(AnyKernels().flush, zeros_, zeros_bytes_ / kFlushStrideBytes);
}

}  // namespace hone
