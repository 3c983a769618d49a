#include "runtime/cuda/inspector.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "core/workload/data/element.h"
#include "hone/cuda/inspect_source.h"
#include "runtime/cuda/own_kernels.h"
#include "runtime/result_buffers.h"
#include "runtime/tolerance_terms.h"

namespace hone::runtime::cuda {
namespace {

constexpr size_t kBlocksPerUnit = 8;
constexpr size_t kFlushStrideBytes = 32;
// The cache does not evict in order, so a flush reads this many times its size.
constexpr size_t kCachesPerFlush = 5;

using Found = std::array<uint64_t, 5>;  // The result of the kernel `compare`.

std::string OptionsFor(const Element& element) {
  const FloatFormat& format = element.format;
  return absl::StrCat("-DBITS=u", 8 * element.size_bytes, " -DEXPONENT=", format.exponent_bits,
                      " -DFRACTION=", format.fraction_bits,
                      " -DHAS_INFINITY=", format.has_infinity ? 1 : 0);
}

class CudaInspector : public Inspector {
 public:
  CudaInspector(SharedContext context, const Compiler& compiler, CudaQueue& queue)
      : context_(std::move(context)),
        compiler_(compiler),
        queue_(queue),
        results_([this] { return context_->Allocate(sizeof(Found)); }) {}

  void Poison(const v1::Buffer& layout, const Memory& out, const Memory& want, uint64_t seed,
              int round) override {
    ForElements(layout, "poison", AddressOf(out), AddressOf(want), ElementCount(layout), seed,
                round);
  }

  bool FillUniform(const v1::Buffer& layout, const Memory& out, uint64_t key, double low,
                   double high) override {
    if (layout.type() != v1::ELEMENT_TYPE_FLOAT && layout.type() != v1::ELEMENT_TYPE_BFLOAT16)
      return false;
    ForElements(layout, "fill_uniform", AddressOf(out), ElementCount(layout), key, low, high);
    return true;
  }

  // A block that takes all of a unit's shared memory has the unit to itself, so these cover them
  // all.
  void PoisonLocalMemory(int64_t size_bytes, uint64_t seed) override {
    if (size_bytes == 0) return;
    const auto all_bytes = static_cast<unsigned>(context_->info().local_memory_bytes());
    AnyKernels().Launch(queue_, "poison_shared", {2 * unit_count(), all_bytes}, all_bytes / 4,
                        seed);
  }

  void Exchange(const v1::Buffer& layout, const Memory& a, const Memory& b) override {
    ForElements(layout, "exchange", AddressOf(a), AddressOf(b), ElementCount(layout));
  }

  std::future<Difference> Compare(const v1::Buffer& layout, CompareMode comparison,
                                  const Memory& got, const Memory& want, const Memory& initial,
                                  const Tolerance& tolerance) override {
    const bool wide = layout.type() == v1::ELEMENT_TYPE_DOUBLE;
    const Memory result = ClearedResult();
    const auto launch = [&](const auto& reals) {
      ForElements(layout, "compare", AddressOf(got), AddressOf(want),
                  tolerance.by_change || tolerance.keeps_untouched ? AddressOf(initial) : 0,
                  ElementCount(layout), static_cast<int>(comparison), reals, AddressOf(result));
    };
    wide ? launch(TermsOf<double>(tolerance)) : launch(TermsOf<float>(tolerance));
    return std::async(std::launch::deferred, [this, result, wide]() -> Difference {
      const Found found = Read(result);
      return {found[0], found[1], ~found[2], RealOf(found[3], wide), RealOf(found[4], wide)};
    });
  }

  std::future<uint32_t> Checksum(const v1::Buffer& layout, const Memory& data) override {
    const Memory result = ClearedResult();
    ForElements(layout, "checksum", AddressOf(data), ElementCount(layout), AddressOf(result));
    return std::async(std::launch::deferred,
                      [this, result] { return static_cast<uint32_t>(Read(result)[0]); });
  }

  void FlushCaches() override {
    if (!zeros_) {
      zeros_bytes_ = kCachesPerFlush * context_->Attribute(DeviceAttribute::kCacheBytes);
      zeros_ = context_->Allocate(zeros_bytes_);
      Clear(zeros_, zeros_bytes_);
    }
    AnyKernels().Launch(queue_, "flush", {kBlocksPerUnit * unit_count()}, AddressOf(zeros_),
                        zeros_bytes_ / kFlushStrideBytes);
  }

 private:
  size_t unit_count() const { return context_->info().compute_units(); }

  const OwnKernels& KernelsFor(v1::ElementType type) {
    const std::vector<std::string> names = {"poison",  "fill_uniform", "poison_shared", "exchange",
                                            "compare", "checksum",     "flush"};
    if (const auto known = kernels_.find(type); known != kernels_.end()) return known->second;
    return kernels_.try_emplace(type, compiler_, kInspectSource, OptionsFor(ElementOf(type)), names)
        .first->second;
  }

  // For the kernels that are the same for every type.
  const OwnKernels& AnyKernels() {
    return KernelsFor(kernels_.empty() ? v1::ELEMENT_TYPE_FLOAT : kernels_.begin()->first);
  }

  template <typename... Arguments>
  void ForElements(const v1::Buffer& layout, const char* name, const Arguments&... arguments) {
    const size_t blocks =
        std::min(kBlocksPerUnit * unit_count(),
                 static_cast<size_t>(ElementCount(layout)) / OwnKernels::kThreads + 1);
    KernelsFor(layout.type()).Launch(queue_, name, {blocks}, arguments...);
  }

  void Clear(const Memory& memory, size_t size_bytes) {
    const Context::Scope scope(*context_);
    HONE_CUDA(cuMemsetD8Async, AddressOf(memory), 0, size_bytes, queue_.Stream());
  }

  Memory ClearedResult() {
    Memory result = results_.Take();
    Clear(result, sizeof(Found));
    return result;
  }

  Found Read(const Memory& result) {
    Found found{};
    queue_.Read(result, 0, std::as_writable_bytes(std::span(found)), {.blocks = true});
    return found;
  }

  const SharedContext context_;
  const Compiler& compiler_;
  CudaQueue& queue_;
  std::map<v1::ElementType, OwnKernels> kernels_;
  ResultBuffers results_;
  Memory zeros_;  // Reading it flushes the caches.
  size_t zeros_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Inspector> MakeInspector(SharedContext context, const Compiler& compiler,
                                         CudaQueue& queue) {
  return std::make_unique<CudaInspector>(std::move(context), compiler, queue);
}

}  // namespace hone::runtime::cuda
