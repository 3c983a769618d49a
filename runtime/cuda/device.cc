#include "runtime/cuda/device.h"

#include <thread>

#include "runtime/cuda/binary_compiler.h"
#include "runtime/cuda/calibration.h"
#include "runtime/cuda/inspector.h"
#include "runtime/cuda/launch_checks.h"
#include "runtime/cuda/module.h"
#include "runtime/cuda/queue.h"

namespace hone::runtime::cuda {
namespace {

// The time of a command that the GPU was waiting for is mostly the host's, unless it is this long.
constexpr absl::Duration kLeastAwaitedTime = absl::Microseconds(200);

class CudaCompiler : public Compiler {
 public:
  CudaCompiler(SharedContext context, std::filesystem::path cache_folder)
      : context_(std::move(context)), cache_folder_(std::move(cache_folder)) {}

  std::shared_ptr<Module> Compile(const v1::Plan& plan) const override {
    ReleaseWhatGraphsKept();
    const int capability = context_->info().compute_capability();
    if (plan.binary().architecture() == ArchitectureOf(capability))
      return std::make_shared<CudaModule>(context_, plan.binary());
    const BinaryCompiler compiler(Nvrtc::Choose(capability, Api().cuda_major), capability,
                                  cache_folder_);
    return std::make_shared<CudaModule>(context_, compiler.Compile(plan));
  }

  std::string TrivialSource() const override {
    return "__global__ void twice(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }";
  }

 private:
  const SharedContext context_;
  const std::filesystem::path cache_folder_;
};

class CudaDevice : public Device {
 public:
  CudaDevice(v1::Device info, std::filesystem::path cache_folder)
      : context_(std::make_shared<Context>(std::move(info))),
        compiler_(context_, std::move(cache_folder)) {}
  ~CudaDevice() override { ReleaseWhatGraphsKept(); }

  const v1::Device& info() const override { return context_->info(); }
  const Compiler& compiler() const override { return compiler_; }

  void CheckLimits(const BoundPlan& plan) const override { CheckDeviceLimits(info(), plan); }

  Memory Allocate(size_t size_bytes) override {
    ReleaseWhatGraphsKept();
    return context_->Allocate(size_bytes);
  }
  Memory AllocateImage(const v1::Buffer& /*layout*/) override {
    RefuseLaunch("CUDA has no images");
  }
  std::string DescribeImage(const v1::Buffer& /*layout*/) const override { return "an image"; }
  std::shared_ptr<std::byte> AllocatePinned(size_t size_bytes) override {
    return context_->AllocatePinned(size_bytes);
  }

  Memory View(const Memory& whole, size_t offset_bytes, size_t /*size_bytes*/,
              size_t /*overrun_bytes*/) override {
    return {{whole.object, static_cast<std::byte*>(whole.native()) + offset_bytes}};
  }

  // An allocator such as PyTorch's cuts many arrays from one allocation, whose end is all that the
  // driver knows.
  MemoryFacts FactsOf(const Memory& memory) const override {
    using enum PointerAttribute;
    constexpr unsigned kOnADevice = 2;
    constexpr std::array kAsked = {kMemoryType, kDevice, kRangeStart, kRangeBytes};
    unsigned type = 0;
    int ordinal = -1;
    Address first = 0;
    size_t range_bytes = 0;
    std::array<void*, kAsked.size()> answers = {&type, &ordinal, &first, &range_bytes};
    const int own_ordinal = context_->ordinal();
    const Address start = AddressOf(memory);
    HONE_CUDA(cuPointerGetAttributes, kAsked.size(), kAsked.data(), answers.data(), start);
    return {.is_foreign = type != kOnADevice || ordinal != own_ordinal,
            .size_bytes = first + range_bytes - start,
            .start = start};
  }

  std::unique_ptr<Queue> MakeQueue() override { return std::make_unique<CudaQueue>(context_); }

  std::unique_ptr<Queue> BorrowQueue(void* native) override {
    const Context::Scope scope(*context_);
    auto* const stream = static_cast<StreamHandle>(native);
    ContextHandle owner = nullptr;
    HONE_CUDA(cuStreamGetCtx, stream, &owner);
    return owner == context_->handle() ? std::make_unique<CudaQueue>(context_, stream) : nullptr;
  }

  std::unique_ptr<Inspector> MakeInspector(Queue& queue) override {
    return cuda::MakeInspector(context_, compiler_, static_cast<CudaQueue&>(queue));
  }

  Event MakeHostEvent() override {
    std::call_once(has_gate_, [this] { gate_ = std::make_shared<Gate>(*context_); });
    return {std::make_shared<EventParts>(EventParts{.gate = gate_, .ticket = gate_->Issue()})};
  }

  void Complete(const Event& host_event) override { gate_->Admit(PartsOf(host_event).ticket); }

  EventState StateOf(const Event& event) const override {
    const EventParts& parts = PartsOf(event);
    if (parts.gate != nullptr)
      return parts.gate->HasAdmitted(parts.ticket) ? EventState::kComplete : EventState::kPending;
    const Context::Scope scope(*context_);
    const Result result = Api().cuEventQuery(parts.end.get());
    if (result == kSuccess) return EventState::kComplete;
    return result == kNotReady ? EventState::kPending : EventState::kFailed;
  }

  void Wait(std::span<const Event> events) const override {
    const Context::Scope scope(*context_);
    for (const Event& event : events) {
      if (PartsOf(event).gate == nullptr) HONE_CUDA(cuEventSynchronize, PartsOf(event).end.get());
      while (PartsOf(event).gate != nullptr && StateOf(event) == EventState::kPending)
        std::this_thread::yield();
    }
  }

  absl::Duration Elapsed(const Event& first, const Event& last) const override {
    const Context::Scope scope(*context_);
    float milliseconds = 0;
    HONE_CUDA(cuEventElapsedTime, &milliseconds, PartsOf(first).start.get(),
              PartsOf(last).end.get());
    const absl::Duration time = absl::Nanoseconds(std::llround(1e6 * std::max(milliseconds, 0.0F)));
    const bool was_awaited = PartsOf(first).was_awaited || PartsOf(last).was_awaited;
    return was_awaited && time < kLeastAwaitedTime ? absl::ZeroDuration() : time;
  }

  v1::DevicePeaks Calibrate() override { return MeasurePeaks(context_, *this); }

 private:
  const SharedContext context_;
  const CudaCompiler compiler_;
  std::once_flag has_gate_;
  std::shared_ptr<Gate> gate_;
};

}  // namespace

std::unique_ptr<Device> MakeDevice(v1::Device info, std::filesystem::path cache_folder) {
  return std::make_unique<CudaDevice>(std::move(info), std::move(cache_folder));
}

}  // namespace hone::runtime::cuda
