#include "runtime/plan_runner.h"

namespace hone::runtime {

Memory Scratch::Reserve(size_t position, size_t size_bytes, std::vector<Event>& after) try {
  if (allocations_.size() <= position) allocations_.resize(position + 1);
  Allocation& allocation = allocations_[position];
  if (allocation.size_bytes < size_bytes) {
    allocation = {device_.Allocate(size_bytes), size_bytes};
    queue_.Commit(allocation.memory, {.done = &after.emplace_back()});
  }
  return allocation.memory;
} catch (const DeviceError&) {
  allocations_.clear();
  throw;
}

PlanRunner::PlanRunner(std::shared_ptr<Module> module, BoundPlan plan)
    : module_(std::move(module)), plan_(std::move(plan)) {
  for (const BoundLaunch& launch : plan_.launches) kernels_.push_back(module_->Load(launch));
}

void PlanRunner::Reserve(Scratch& scratch, std::vector<Memory>& memory,
                         std::vector<Event>& after) const {
  for (size_t k = plan_.first_scratch; k < plan_.buffers.size(); ++k) {
    memory.push_back(
        scratch.Reserve(k - plan_.first_scratch, plan_.buffers[k].size_bytes(), after));
  }
}

void PlanRunner::Enqueue(Queue& queue, std::span<const Memory> memory, std::span<const Event> after,
                         std::vector<Event>* events, const std::function<void()>& before_launch) {
  for (const std::unique_ptr<Kernel>& kernel : kernels_) {
    if (before_launch) before_launch();
    Event done;
    queue.Launch(*kernel, memory, {after, events != nullptr ? &done : nullptr});
    if (events != nullptr) events->push_back(std::move(done));
    after = queue.is_in_order() ? std::span<const Event>() : std::span(&events->back(), 1);
  }
}

}  // namespace hone::runtime
