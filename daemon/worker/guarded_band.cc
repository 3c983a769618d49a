#include "daemon/worker/guarded_band.h"

#include "daemon/worker/output_checker.h"

namespace hone {

GuardedBuffer& GuardedBand::CopyFor(size_t position, const v1::Buffer& layout) {
  if (position == copies_.size()) copies_.emplace_back(context_, layout);
  copies_[position].Reshape(layout);
  return copies_[position];
}

void GuardedBand::Reserve(const BuiltPlan& longest) {
  for (size_t k = 0; k < longest.bound.buffers.size(); ++k) {
    if (k < longest.bound.first_prepared) CopyFor(k, longest.bound.buffers[k]);
    context_.WarmUpInspector(longest.bound.buffers[k].type());
  }
  context_.WarmUpLocalPoison(longest.local_bytes);
}

std::vector<runtime::Event> GuardedBand::Run(runtime::PlanRunner& band,
                                             std::span<const runtime::Memory> memory,
                                             const runtime::CallValues& values, int64_t local_bytes,
                                             int poison_round) {
  runtime::Queue& queue = context_.queue();
  runtime::Inspector& inspector = context_.inspector();
  const std::vector<v1::Buffer>& layouts = band.plan().buffers;
  std::vector<runtime::Memory> guarded;
  for (size_t k = 0; k < band.plan().first_prepared; ++k) {
    GuardedBuffer& copy = CopyFor(k, layouts[k]);
    copy.WriteGuards(patterns_());
    if (layouts[k].role() == v1::BUFFER_ROLE_IN || layouts[k].role() == v1::BUFFER_ROLE_INOUT) {
      queue.Copy(memory[k], copy.elements(), layouts[k].size_bytes(), {});
    } else {
      inspector.Poison(layouts[k], copy.data(), {}, patterns_(), poison_round);
    }
    // The driver keeps a kernel within an image, so that needs no guards.
    if (layouts[k].has_image()) queue.Copy(copy.elements(), memory[k], layouts[k].size_bytes(), {});
    guarded.push_back(layouts[k].has_image() ? memory[k] : copy.data());
  }
  prepared_.Fill(band, guarded, values, local_bytes, poison_round);
  std::vector<runtime::Event> events;
  band.Enqueue(queue, guarded, values, {}, &events,
               [&] { inspector.PoisonLocalMemory(local_bytes, patterns_()); });
  context_.device().Wait(events);
  for (size_t k = 0; k < band.plan().first_prepared; ++k) copies_[k].CheckGuards();
  prepared_.CheckUnchanged().get();
  for (size_t k = 0; k < memory.size(); ++k) {
    if (layouts[k].has_image()) continue;
    if (layouts[k].role() == v1::BUFFER_ROLE_IN) {
      CheckUnchanged(context_, layouts[k], guarded[k], memory[k]).get();
    } else {
      queue.Copy(guarded[k], memory[k], layouts[k].size_bytes(), {});
    }
  }
  queue.Finish();
  return events;
}

}  // namespace hone
