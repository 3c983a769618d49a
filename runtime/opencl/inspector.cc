#include "runtime/opencl/inspector.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/workload/data/element.h"
#include "hone/opencl/inspect_source.h"
#include "runtime/result_buffers.h"
#include "runtime/tolerance_terms.h"

namespace hone::runtime::opencl {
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
  const int width = std::countr_zero(static_cast<unsigned>(element.size_bytes));
  return absl::StrCat("-DBITS=", kBits[width], " -DMANTISSA=", element.format.fraction_bits,
                      " -DGROUP=", group_size);
}

class OpenClInspector : public Inspector {
 public:
  OpenClInspector(const Context& context, OpenClQueue& queue)
      : context_(context),
        queue_(queue),
        group_size_(context.is_cpu() ? 1
                                     : std::bit_floor(std::min<size_t>(
                                           kGpuGroupSize, context.info.max_work_group_size()))),
        group_count_(kGroupsPerUnit * context.info.compute_units()),
        results_([this] {
          return CreateBuffer(context_, CL_MEM_READ_WRITE, group_count_ * sizeof(Found));
        }) {}

  void Poison(const v1::Buffer& layout, const Memory& out, const Memory& want, uint64_t seed,
              int round) override {
    Launch(KernelsFor(layout.type()).poison, out, want, ElementCount(layout), seed,
           static_cast<cl_uint>(round));
  }

  bool FillUniform(const v1::Buffer& layout, const Memory& out, uint64_t key, double low,
                   double high) override {
    cl::Kernel& kernel = KernelsFor(layout.type()).fill_uniform;
    if (kernel() != nullptr) Launch(kernel, out, ElementCount(layout), key, low, high);
    return kernel() != nullptr;
  }

  void PoisonLocalMemory(int64_t size_bytes, uint64_t seed) override {
    if (size_bytes == 0) return;
    // Each of a CPU's threads reuses the start of one block. A GPU places several groups in a unit.
    int64_t bytes = context_.info.local_memory_bytes() - kLocalSlackBytes;
    if (context_.is_cpu()) bytes = std::min(bytes, size_bytes + kLocalSlackBytes);
    const auto count = static_cast<cl_uint>(bytes / sizeof(cl_uint));
    Launch(AnyKernels().poison_local, cl::Local(count * sizeof(cl_uint)), count, seed);
  }

  void Exchange(const v1::Buffer& layout, const Memory& a, const Memory& b) override {
    Launch(KernelsFor(layout.type()).exchange, a, b, ElementCount(layout));
  }

  std::future<Difference> Compare(const v1::Buffer& layout, CompareMode comparison,
                                  const Memory& got, const Memory& want, const Memory& initial,
                                  const Tolerance& tolerance) override {
    const bool wide = layout.type() == v1::ELEMENT_TYPE_DOUBLE;
    const Memory result = results_.Take();
    const auto launch = [&](const auto& reals) {
      Launch(KernelsFor(layout.type()).compare, got, want,
             tolerance.by_change || tolerance.keeps_untouched ? initial : Memory(),
             ElementCount(layout), static_cast<cl_int>(comparison), reals, result);
    };
    wide ? launch(TermsOf<double>(tolerance)) : launch(TermsOf<float>(tolerance));
    return std::async(std::launch::deferred, [this, result, wide]() -> Difference {
      std::vector<Found> groups(group_count_);
      queue_.Read(result, 0, std::as_writable_bytes(std::span(groups)), {.blocks = true});
      Found all = {0, 0, CL_ULONG_MAX, 0, 0};
      for (const Found& group : groups) {
        all = {all[0] + group[0], all[1] + group[1], std::min(all[2], group[2]),
               std::max(all[3], group[3]), std::max(all[4], group[4])};
      }
      return {all[0], all[1], all[2], RealOf(all[3], wide), RealOf(all[4], wide)};
    });
  }

  std::future<uint32_t> Checksum(const v1::Buffer& layout, const Memory& data) override {
    static constexpr uint32_t kZero = 0;
    const Memory result = results_.Take();
    queue_.Write(result, 0, std::as_bytes(std::span(&kZero, 1)), {});
    Launch(KernelsFor(layout.type()).checksum, data, ElementCount(layout), result);
    return std::async(std::launch::deferred, [this, result] {
      uint32_t sum = 0;
      queue_.Read(result, 0, std::as_writable_bytes(std::span(&sum, 1)), {.blocks = true});
      return sum;
    });
  }

  void FlushCaches() override {
    if (zeros_bytes_ == 0) Classifying([&] { AllocateZeros(); });
    Launch(AnyKernels().flush, zeros_, zeros_bytes_ / kFlushStrideBytes);
  }

 private:
  struct Kernels {
    cl::Kernel poison, poison_local, exchange, compare, checksum, flush;
    cl::Kernel fill_uniform;  // Null unless the elements are floats, and the device has doubles.
  };

  Kernels& KernelsFor(v1::ElementType type) try {
    while (!kernels_.contains(type)) {
      const cl::Program program(context_.context, std::string(kInspectSource));
      program.build({context_.device}, OptionsFor(ElementOf(type), group_size_).c_str());
      Kernels built = {{program, "poison"},  {program, "poison_local"}, {program, "exchange"},
                       {program, "compare"}, {program, "checksum"},     {program, "flush"}};
      // A kernel's own limit may be below the device's, as on Arm's GPUs.
      size_t limit = group_size_;
      for (const cl::Kernel& kernel : {built.poison, built.poison_local, built.exchange,
                                       built.compare, built.checksum, built.flush}) {
        limit =
            std::min(limit, kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context_.device));
      }
      if (absl::StrContains(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "fill_uniform")) {
        const cl::Kernel kernel(program, "fill_uniform");
        if (kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context_.device) >= limit)
          built.fill_uniform = kernel;
      }
      if (limit > 0 && limit < group_size_) {
        group_size_ = std::bit_floor(limit);
        kernels_.clear();
      } else {
        kernels_[type] = std::move(built);
      }
    }
    return kernels_[type];
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  // For the kernels that are the same in every type's program.
  Kernels& AnyKernels() {
    return KernelsFor(kernels_.empty() ? v1::ELEMENT_TYPE_FLOAT : kernels_.begin()->first);
  }

  template <typename... Arguments>
  void Launch(cl::Kernel& kernel, const Arguments&... arguments) try {
    cl_uint position = 0;
    const auto pass = [&]<typename Argument>(const Argument& argument) {
      if constexpr (std::is_same_v<Argument, Memory>) {
        cl_mem native = Native(argument);
        kernel.setArg(position++, sizeof(cl_mem), &native);
      } else {
        kernel.setArg(position++, argument);
      }
    };
    (pass(arguments), ...);
    queue_.native().enqueueNDRangeKernel(kernel, cl::NullRange, group_count_ * group_size_,
                                         group_size_);
  } catch (const cl::Error& error) {
    throw Classify(error);
  }

  void AllocateZeros() {
    // GPUs under-report their caches: an H100 says 4 MiB and has 50 MB.
    const cl_ulong twice_reported = 2 * context_.device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>();
    zeros_bytes_ = std::min<cl_ulong>(
        context_.is_cpu() ? std::clamp(twice_reported, kLeastFlushBytes, kMostFlushBytes)
                          : kMostFlushBytes,
        context_.info.max_allocation_bytes() / 4 / kFlushStrideBytes * kFlushStrideBytes);
    zeros_ = cl::Buffer(context_.context, CL_MEM_READ_WRITE, zeros_bytes_);
    queue_.native().enqueueFillBuffer(zeros_, cl_uint{0}, 0, zeros_bytes_);
  }

  const Context& context_;
  OpenClQueue& queue_;
  size_t group_size_;
  const size_t group_count_;
  std::map<v1::ElementType, Kernels> kernels_;
  ResultBuffers results_;
  cl::Buffer zeros_;  // Reading it flushes the caches.
  cl_ulong zeros_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Inspector> MakeInspector(const Context& context, OpenClQueue& queue) {
  return Classifying([&] { return std::make_unique<OpenClInspector>(context, queue); });
}

}  // namespace hone::runtime::opencl
