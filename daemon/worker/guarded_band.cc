#include "daemon/worker/guarded_band.h"

#include "daemon/worker/output_checker.h"

namespace hone {

GuardedBuffer& GuardedBand::CopyFor(size_t position, const v1::Buffer& layout) {
  if (position == copies_.size()) copies_.emplace_back(context_, layout);
  copies_[position].Reshape(layout);
  return copies_[position];
}

void GuardedBand::Prepare(const BuiltPlan& longest) {
  runtime::Inspector& inspector = context_.inspector();
  size_t position = 0;
  for (v1::Buffer layout : longest.bound.buffers) {
    const runtime::Memory& data = CopyFor(position++, layout).data();
    // A dry run, so that no deadline pays for the first launch of these kernels.
    layout.set_size_bytes(ElementOf(layout.type()).size_bytes);
    inspector.Poison(layout, data, {}, 0, 0);
    inspector.Compare(layout, runtime::CompareMode::kBits, data, data);
  }
  inspector.PoisonLocalMemory(longest.local_bytes, 0);
  context_.queue().Finish();
}

std::vector<runtime::Event> GuardedBand::Run(runtime::PlanRunner& band,
                                             std::span<const runtime::Memory> memory,
                                             int64_t local_bytes, int poison_round) {
  runtime::Queue& queue = context_.queue();
  runtime::Inspector& inspector = context_.inspector();
  const std::vector<v1::Buffer>& layouts = band.plan().buffers;
  std::vector<runtime::Memory> guarded;
  for (size_t k = 0; k < layouts.size(); ++k) {
    GuardedBuffer& copy = CopyFor(k, layouts[k]);
    copy.WriteGuards(patterns_());
    if (layouts[k].role() == v1::BUFFER_ROLE_IN || layouts[k].role() == v1::BUFFER_ROLE_INOUT) {
      queue.Copy(memory[k], copy.data(), layouts[k].size_bytes(), {});
    } else {
      inspector.Poison(layouts[k], copy.data(), {}, patterns_(), poison_round);
    }
    guarded.push_back(copy.data());
  }
  std::vector<runtime::Event> events;
  band.Enqueue(queue, guarded, {}, &events,
               [&] { inspector.PoisonLocalMemory(local_bytes, patterns_()); });
  context_.device().Wait(events);
  for (size_t k = 0; k < guarded.size(); ++k) copies_[k].CheckGuards();
  for (size_t k = 0; k < memory.size(); ++k) {
    if (layouts[k].role() == v1::BUFFER_ROLE_IN) {
      RequireUnchanged(context_, layouts[k], guarded[k], memory[k]);
    } else {
      queue.Copy(guarded[k], memory[k], layouts[k].size_bytes(), {});
    }
  }
  queue.Finish();
  return events;
}

}  // namespace hone
