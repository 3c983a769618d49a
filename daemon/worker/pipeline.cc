#include "daemon/worker/pipeline.h"

#include <algorithm>
#include <chrono>

#include "absl/cleanup/cleanup.h"

namespace hone {
namespace {

// Longer than a band's transfer. A CPU device needs the cores for its kernels.
std::chrono::microseconds Linger(const cl::Device& device) {
  const bool is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
  return std::chrono::microseconds(is_cpu ? 0 : 2000);
}

absl::Duration WallClock() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

size_t PositionOf(const v1::Plan& plan, const v1::Band& band, const std::string& name) {
  const auto buffer = std::ranges::find(plan.buffers(), name, &v1::Buffer::name);
  if (buffer != plan.buffers().end()) return buffer - plan.buffers().begin();
  return plan.buffers_size() +
         (std::ranges::find(band.scratch(), name, &v1::Buffer::name) - band.scratch().begin());
}

}  // namespace

BandKernels::BandKernels(const cl::Program& program, const v1::Plan& plan) : plan_(plan) {
  for (const v1::Band& band : plan.bands()) {
    for (const v1::Launch& launch : band.launches()) {
      kernels_.try_emplace(launch.kernel(), program, launch.kernel().c_str());
    }
  }
}

std::vector<cl::Event> BandKernels::Enqueue(const cl::CommandQueue& queue, const v1::Band& band,
                                            const std::vector<cl::Buffer>& memory,
                                            const std::vector<cl::Event>& after) {
  std::vector<cl::Event> events;
  for (const v1::Launch& launch : band.launches()) {
    cl::Kernel& kernel = kernels_.at(launch.kernel());
    for (int k = 0; k < launch.arguments_size(); ++k) {
      const v1::Argument& argument = launch.arguments(k);
      if (argument.has_buffer()) {
        kernel.setArg(k, memory.at(PositionOf(plan_, band, argument.buffer())));
      } else {
        SetValue(kernel, k, argument);
      }
    }
    const std::vector<cl::Event>* const wait_for = events.empty() ? &after : nullptr;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, Range(launch.global_size()),
                               Range(launch.local_size()), wait_for, &events.emplace_back());
  }
  queue.flush();
  return events;
}

Pipeline::Pipeline(const cl::Context& context, const cl::Device& device)
    : context_(context),
      uploads_(context, device, CL_QUEUE_PROFILING_ENABLE),
      launches_(context, device, CL_QUEUE_PROFILING_ENABLE),
      downloads_(context, device, CL_QUEUE_PROFILING_ENABLE),
      copier_(Linger(device)) {}

Pipeline::~Pipeline() { Settle(); }

// After a failure, transfers may still be using the pinned memory.
void Pipeline::Settle() {
  for (const cl::CommandQueue* queue : {&uploads_, &launches_, &downloads_}) clFinish((*queue)());
}

Pipeline::StagingBuffer& Pipeline::StagingOf(const v1::Plan& plan, int band, int buffer) {
  return stagings_[plan.bands(band).slices(buffer).cut() ? band % kDepth : 0][buffer];
}

void Pipeline::Grow(StagingBuffer& staging, size_t size_bytes) {
  if (size_bytes <= staging.capacity_bytes) return;
  staging = {};
  staging.on_device = cl::Buffer(context_, CL_MEM_READ_WRITE, size_bytes);
  const cl::Buffer pinned(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes);
  void* const mapped =
      uploads_.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size_bytes);
  staging.pinned.reset(static_cast<std::byte*>(mapped),
                       [pinned, queue = uploads_](std::byte* start) {
                         clEnqueueUnmapMemObject(queue(), pinned(), start, 0, nullptr, nullptr);
                         clFinish(queue());
                       });
  staging.capacity_bytes = size_bytes;
}

void Pipeline::Reserve(const v1::Plan& plan) {
  for (std::vector<StagingBuffer>& stagings : stagings_) {
    stagings.resize(std::max<size_t>(stagings.size(), plan.buffers_size()));
  }
  for (int band = 0; band < plan.bands_size(); ++band) {
    for (int k = 0; k < plan.buffers_size(); ++k) {
      Grow(StagingOf(plan, band, k), plan.bands(band).slices(k).size_bytes());
    }
    const auto& needed = plan.bands(band).scratch();
    scratch_.resize(std::max<size_t>(scratch_.size(), needed.size()));
    for (int k = 0; k < needed.size(); ++k) {
      const size_t size_bytes = needed[k].size_bytes();
      if (scratch_[k]() != nullptr && scratch_[k].getInfo<CL_MEM_SIZE>() >= size_bytes) continue;
      scratch_[k] = cl::Buffer(context_, CL_MEM_READ_WRITE, size_bytes);
    }
  }
}

std::vector<cl::Event> Pipeline::Upload(const v1::Plan& plan, int band,
                                        const std::vector<std::byte*>& host) {
  std::vector<cl::Event> events;
  for (int k = 0; k < plan.buffers_size(); ++k) {
    const v1::Slice& slice = plan.bands(band).slices(k);
    if (plan.buffers(k).role() == v1::BUFFER_ROLE_OUT || (band > 0 && !slice.cut())) continue;
    const StagingBuffer& staging = StagingOf(plan, band, k);
    copier_.Copy(staging.pinned.get(), host[k] + slice.offset_bytes(), slice.size_bytes());
    uploads_.enqueueWriteBuffer(staging.on_device, CL_FALSE, 0, slice.size_bytes(),
                                staging.pinned.get(), nullptr, &events.emplace_back());
    uploads_.flush();
  }
  return events;
}

std::vector<cl::Event> Pipeline::Download(const v1::Plan& plan, int band,
                                          const cl::Event& computed) {
  const std::vector<cl::Event> after = {computed};
  std::vector<cl::Event> events;
  for (int k = 0; k < plan.buffers_size(); ++k) {
    const v1::Slice& slice = plan.bands(band).slices(k);
    if (slice.keep_bytes() == 0) continue;
    const StagingBuffer& staging = StagingOf(plan, band, k);
    downloads_.enqueueReadBuffer(staging.on_device, CL_FALSE, slice.keep_offset_bytes(),
                                 slice.keep_bytes(), staging.pinned.get(), &after,
                                 &events.emplace_back());
  }
  downloads_.flush();
  return events;
}

void Pipeline::Store(const v1::Plan& plan, int band, const std::vector<std::byte*>& host) {
  for (int k = 0; k < plan.buffers_size(); ++k) {
    const v1::Slice& slice = plan.bands(band).slices(k);
    if (slice.keep_bytes() == 0) continue;
    copier_.Copy(host[k] + slice.offset_bytes() + slice.keep_offset_bytes(),
                 StagingOf(plan, band, k).pinned.get(), slice.keep_bytes());
  }
}

HostRun Pipeline::Run(const cl::Program& program, const v1::Plan& plan,
                      const std::vector<std::byte*>& host, const Compute& compute) {
  Reserve(plan);
  BandKernels kernels(program, plan);
  const absl::Cleanup settle = [this] { Settle(); };
  struct Events {
    std::vector<cl::Event> up, launches, down;
  };
  std::vector<Events> events(plan.bands_size());
  HostRun run;
  const absl::Duration start = WallClock();
  for (int band = 0; band < plan.bands_size() + kDepth; ++band) {
    if (const int oldest = band - kDepth; oldest >= 0) {
      events[oldest].launches.back().wait();
      for (const cl::Event& download : events[oldest].down) download.wait();
      Store(plan, oldest, host);
    }
    if (band >= plan.bands_size()) continue;
    auto& [up, launches, down] = events[band];
    const absl::Duration staging_start = WallClock();
    up = Upload(plan, band, host);
    run.staging += WallClock() - staging_start;
    std::vector<cl::Buffer> memory(plan.buffers_size());
    for (int k = 0; k < plan.buffers_size(); ++k) memory[k] = StagingOf(plan, band, k).on_device;
    memory.insert(memory.end(), scratch_.begin(), scratch_.end());
    if (compute) uploads_.finish();
    launches = compute ? compute(plan.bands(band), memory)
                       : kernels.Enqueue(launches_, plan.bands(band), memory, up);
    down = Download(plan, band, launches.back());
  }
  run.wall = WallClock() - start;
  for (const auto& [up, launches, down] : events) {
    for (const cl::Event& event : up) run.transfers += Span(event, event);
    for (const cl::Event& event : down) run.transfers += Span(event, event);
    for (const cl::Event& event : launches) run.kernels += Span(event, event);
    run.launch_count += std::ssize(launches);
  }
  return run;
}

}  // namespace hone
