#include "runtime/pipeline.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"
#include "core/base/steady_clock.h"

namespace hone::runtime {
namespace {

// Longer than a band's transfer. A CPU device needs the cores for its kernels.
std::chrono::microseconds CopierSpinTime(const Device& device) {
  return std::chrono::microseconds(device.info().type() == v1::DEVICE_TYPE_CPU ? 0 : 2000);
}

}  // namespace

absl::StatusOr<LoadedBands> LoadBands(const v1::Plan& plan, const std::shared_ptr<Module>& module) {
  LoadedBands bands;
  for (const v1::Band& band : plan.bands()) {
    HONE_ASSIGN_OR_RETURN(BoundPlan bound, Bind(plan, band));
    bands.emplace_back(band, module, std::move(bound));
  }
  return bands;
}

Pipeline::Pipeline(Device& device)
    : device_(device),
      uploads_(device.MakeQueue()),
      launches_(device.MakeQueue()),
      downloads_(device.MakeQueue()),
      scratch_(device, *launches_),
      copier_(CopierSpinTime(device)) {}

// After a failure, transfers may still be using the pinned memory.
void Pipeline::AwaitQueues() noexcept {
  for (Queue* queue : {uploads_.get(), launches_.get(), downloads_.get()}) {
    try {
      queue->Finish();
    } catch (const DeviceError&) {
      // Run() has met the same failure, and reports it.
    }
  }
}

Pipeline::StagingBuffer& Pipeline::StagingOf(const LoadedBand& band, size_t number, size_t buffer) {
  return staging_[band.slices[buffer].cut() ? number % kDepth : 0][buffer];
}

void Pipeline::Reserve(const LoadedBands& bands) {
  for (size_t number = 0; number < bands.size(); ++number) {
    const LoadedBand& band = bands[number];
    for (auto& buffers : staging_) buffers.resize(std::max(buffers.size(), band.slices.size()));
    for (size_t k = 0; k < band.slices.size(); ++k) {
      StagingBuffer& staging = StagingOf(band, number, k);
      const size_t size_bytes = band.slices[k].size_bytes();
      const v1::Buffer& layout = band.runner.plan().buffers[k];
      const std::string image = layout.has_image() ? device_.DescribeImage(layout) : "";
      if (size_bytes <= staging.capacity_bytes && image == staging.image) continue;
      staging = {};  // So that the old and the new are not held together.
      staging = {size_bytes,
                 layout.has_image() ? device_.AllocateImage(layout) : device_.Allocate(size_bytes),
                 device_.AllocatePinned(size_bytes), image};
    }
    std::vector<Memory> memory;
    std::vector<Event> allocated;
    band.runner.Reserve(scratch_, memory, allocated);
  }
  launches_->Finish();
}

std::vector<Event> Pipeline::Upload(const LoadedBand& band, size_t number,
                                    std::span<std::byte* const> host) {
  std::vector<Event> events;
  for (size_t k = 0; k < band.slices.size(); ++k) {
    const v1::Slice& slice = band.slices[k];
    const bool is_output = band.runner.plan().buffers[k].role() == v1::BUFFER_ROLE_OUT;
    if (is_output || (number > 0 && !slice.cut())) continue;
    const StagingBuffer& staging = StagingOf(band, number, k);
    const std::span pinned(staging.pinned.get(), slice.size_bytes());
    copier_.Copy(pinned.data(), host[k] + slice.offset_bytes(), pinned.size());
    uploads_->Write(staging.on_device, 0, pinned, {.done = &events.emplace_back()});
    uploads_->Flush();
  }
  return events;
}

std::vector<Event> Pipeline::Launch(LoadedBand& band, size_t number, std::vector<Event> after,
                                    const CallValues& values, const Compute& compute) {
  std::vector<Memory> memory;
  for (size_t k = 0; k < band.slices.size(); ++k) {
    memory.push_back(StagingOf(band, number, k).on_device);
  }
  if (compute) {
    uploads_->Finish();
    return compute(band.runner, memory);
  }
  band.runner.Reserve(scratch_, memory, after);
  std::vector<Event> events = band.runner.Prepare(*launches_, memory, values, after, scratch_);
  band.runner.Enqueue(*launches_, memory, values, after, &events);
  launches_->Flush();
  return events;
}

std::vector<Event> Pipeline::Download(const LoadedBand& band, size_t number,
                                      const Event& computed) {
  std::vector<Event> events;
  for (size_t k = 0; k < band.slices.size(); ++k) {
    const v1::Slice& slice = band.slices[k];
    if (slice.keep_bytes() == 0) continue;
    const StagingBuffer& staging = StagingOf(band, number, k);
    downloads_->Read(staging.on_device, slice.keep_offset_bytes(),
                     std::span(staging.pinned.get(), slice.keep_bytes()),
                     {{&computed, 1}, &events.emplace_back()});
  }
  downloads_->Flush();
  return events;
}

void Pipeline::Store(const LoadedBand& band, size_t number, std::span<std::byte* const> host) {
  for (size_t k = 0; k < band.slices.size(); ++k) {
    const v1::Slice& slice = band.slices[k];
    if (slice.keep_bytes() == 0) continue;
    copier_.Copy(host[k] + slice.offset_bytes() + slice.keep_offset_bytes(),
                 StagingOf(band, number, k).pinned.get(), slice.keep_bytes());
  }
}

HostRun Pipeline::Run(LoadedBands& bands, std::span<std::byte* const> host,
                      const CallValues& values, const Compute& compute) {
  Reserve(bands);
  const absl::Cleanup await_queues = [this] { AwaitQueues(); };
  struct Events {
    std::vector<Event> up, launches, down;
  };
  std::vector<Events> events(bands.size());
  HostRun run;
  const absl::Duration start = SteadyClock();
  for (size_t number = 0; number < bands.size() + kDepth; ++number) {
    if (number >= kDepth) {
      const size_t oldest = number - kDepth;
      device_.Wait({&events[oldest].launches.back(), 1});
      device_.Wait(events[oldest].down);
      Store(bands[oldest], oldest, host);
    }
    if (number >= bands.size()) continue;
    auto& [up, launches, down] = events[number];
    const absl::Duration staging_start = SteadyClock();
    up = Upload(bands[number], number, host);
    run.staging += SteadyClock() - staging_start;
    launches = Launch(bands[number], number, up, values, compute);
    down = Download(bands[number], number, launches.back());
  }
  run.wall = SteadyClock() - start;

  for (const auto& [up, launches, down] : events) {
    for (const Event& event : up) run.transfers += device_.Elapsed(event, event);
    for (const Event& event : down) run.transfers += device_.Elapsed(event, event);
    for (const Event& event : launches) run.kernels += device_.Elapsed(event, event);
    run.launch_count += std::ssize(launches);
  }
  return run;
}

}  // namespace hone::runtime
