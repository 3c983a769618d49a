#include "runtime/plan_runner.h"

#include <array>

#include "core/workload/data/element.h"
#include "core/workload/planning/planner.h"

namespace hone::runtime {

Memory Scratch::Reserve(size_t position, size_t size_bytes, std::vector<Event>& after) try {
  if (allocations_.size() <= position) allocations_.resize(position + 1);
  Allocation& allocation = allocations_[position];
  if (allocation.size_bytes < size_bytes) {
    allocation = {device_.Allocate(size_bytes), size_bytes};
    queue_.Commit(allocation.memory,
                  {.done = queue_.is_in_order() ? nullptr : &after.emplace_back()});
  }
  return allocation.memory;
} catch (const DeviceError&) {
  allocations_.clear();
  throw;
}

PlanRunner::PlanRunner(std::shared_ptr<Module> module, BoundPlan plan)
    : module_(std::move(module)), plan_(std::move(plan)) {
  for (const BoundLaunch& launch : plan_.launches) kernels_.push_back(module_->Load(launch));
  for (const BoundLaunch& launch : plan_.prepare)
    preparing_kernels_.push_back(module_->Load(launch));
}

void PlanRunner::Reserve(Scratch& scratch, std::vector<Memory>& memory,
                         std::vector<Event>& after) const {
  for (size_t k = plan_.first_scratch; k < plan_.first_prepared; ++k) {
    memory.push_back(
        scratch.Reserve(k - plan_.first_scratch, plan_.buffers[k].size_bytes(), after));
  }
}

v1::Buffer PlanRunner::PreparedLayout(size_t position, Queue& queue, std::span<const Memory> memory,
                                      std::span<const Event> after) const {
  const v1::Buffer& layout = plan_.buffers[position];
  const v1::StoredCount& count = layout.first_extent();
  const size_t holder = plan_.PositionOf(count.buffer());
  // The holder has no memory if the launch that fills it is empty at these sizes.
  if (holder >= position || !memory[holder]) return layout;
  const Element& element = ElementOf(plan_.buffers[holder].type());
  std::array<std::byte, sizeof(int64_t)> stored{};
  queue.Read(memory[holder], count.index() * element.size_bytes,
             std::span(stored).first(element.size_bytes), {.after = after, .blocks = true});
  absl::StatusOr<v1::Buffer> sized =
      WithFirstExtent(layout, ValueOf(count, element, stored.data()));
  if (sized.ok()) return *std::move(sized);
  throw CandidateFault(v1::TRIAL_STATUS_LAUNCH_FAILED, std::string(sized.status().message()));
}

std::vector<Event> PlanRunner::Prepare(Queue& queue, std::vector<Memory>& memory,
                                       const CallValues& values, std::vector<Event>& after,
                                       const Allocate& allocate,
                                       const std::function<void()>& before_launch) {
  memory.resize(plan_.buffers.size());
  std::vector<Event> events;
  for (size_t next = 0; next <= plan_.prepare.size(); ++next) {
    const bool has_ended = next == plan_.prepare.size();
    for (size_t k = plan_.first_prepared; k < memory.size(); ++k) {
      if (memory[k] || !(has_ended || plan_.prepare[next].Takes(k))) continue;
      memory[k] = allocate(k, PreparedLayout(k, queue, memory, after), after);
    }
    if (has_ended) break;
    if (before_launch) before_launch();
    queue.Launch(*preparing_kernels_[next], memory, values, {after, &events.emplace_back()});
    after = {events.back()};
  }
  return events;
}

std::vector<Event> PlanRunner::Prepare(Queue& queue, std::vector<Memory>& memory,
                                       const CallValues& values, std::vector<Event>& after,
                                       Scratch& scratch) {
  return Prepare(queue, memory, values, after,
                 [&](size_t position, const v1::Buffer& layout, std::vector<Event>& awaited) {
                   return scratch.Reserve(position - plan_.first_scratch, layout.size_bytes(),
                                          awaited);
                 });
}

void PlanRunner::Enqueue(Queue& queue, std::span<const Memory> memory, const CallValues& values,
                         std::span<const Event> after, std::vector<Event>* events,
                         const std::function<void()>& before_launch) {
  for (const std::unique_ptr<Kernel>& kernel : kernels_) {
    if (before_launch) before_launch();
    Event done;
    queue.Launch(*kernel, memory, values, {after, events != nullptr ? &done : nullptr});
    if (events != nullptr) events->push_back(std::move(done));
    after = queue.is_in_order() ? std::span<const Event>() : std::span(&events->back(), 1);
  }
}

}  // namespace hone::runtime
