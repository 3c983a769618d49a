#include "daemon/worker/guarded_band.h"

#include "core/workload/banding.h"
#include "daemon/worker/judge.h"

namespace hone {

GuardedBuffer& GuardedBand::Shape(size_t position, const v1::Buffer& layout) {
  if (position == copies_.size()) copies_.emplace_back(context_, layout);
  copies_[position].Reshape(layout);
  return copies_[position];
}

void GuardedBand::Prepare(const Program& longest) {
  size_t position = 0;
  for (const auto* layouts : {&longest.plan().buffers(), &longest.plan().scratch()}) {
    for (v1::Buffer layout : *layouts) {
      const cl::Buffer& data = Shape(position++, layout).data();
      // A dry run, so that no deadline pays for the first launch of these kernels.
      layout.set_size_bytes(ElementOf(layout.type()).size_bytes);
      inspector_.Poison(layout, data, cl::Buffer(), 0, 0);
      inspector_.CompareBits(layout, data, data);
    }
  }
  inspector_.PoisonLocalMemory(longest.local_bytes(), 0);
  context_.queue.finish();
}

std::vector<cl::Event> GuardedBand::Run(BandKernels& kernels, const v1::Plan& plan,
                                        const v1::Band& band, const std::vector<cl::Buffer>& memory,
                                        int64_t local_bytes, int poison_round) {
  const int count = plan.buffers_size();
  std::vector<cl::Buffer> guarded;
  for (int k = 0; k < count + band.scratch_size(); ++k) {
    const v1::Buffer layout =
        k < count ? SlicedBuffer(plan.buffers(k), band.slices(k)) : band.scratch(k - count);
    GuardedBuffer& copy = Shape(k, layout);
    copy.Arm(patterns_());
    if (layout.role() == v1::BUFFER_ROLE_IN || layout.role() == v1::BUFFER_ROLE_INOUT) {
      context_.queue.enqueueCopyBuffer(memory[k], copy.data(), 0, 0, layout.size_bytes());
    } else {
      inspector_.Poison(layout, copy.data(), cl::Buffer(), patterns_(), poison_round);
    }
    guarded.push_back(copy.data());
  }

  inspector_.PoisonLocalMemory(local_bytes, patterns_());
  std::vector<cl::Event> events = kernels.Enqueue(context_.queue, band, guarded, {});
  cl::Event::waitForEvents(events);

  for (size_t k = 0; k < guarded.size(); ++k) copies_[k].CheckGuards();
  for (int k = 0; k < count; ++k) {
    const v1::Buffer& layout = copies_[k].layout();
    if (layout.role() == v1::BUFFER_ROLE_IN) {
      JudgeInput(layout, inspector_.CompareBits(layout, guarded[k], memory[k]),
                 DeviceContents(context_, guarded[k]), DeviceContents(context_, memory[k]));
    } else {
      context_.queue.enqueueCopyBuffer(guarded[k], memory[k], 0, 0, layout.size_bytes());
    }
  }
  context_.queue.finish();
  return events;
}

}  // namespace hone
