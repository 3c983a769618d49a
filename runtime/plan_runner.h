#ifndef HONE_RUNTIME_PLAN_RUNNER_H_
#define HONE_RUNTIME_PLAN_RUNNER_H_

// The one loop that launches plans: for checks and samples, for bands, and for applications.

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "runtime/backend.h"

namespace hone::runtime {

// The scratch that the runs on one queue share. Each buffer grows to the most that has been needed
// at its position. Used from one thread at a time.
class Scratch {
 public:
  // The references must outlive it.
  Scratch(Device& device, Queue& queue) : device_(device), queue_(queue) {}

  // Adds to `after` what the buffer's first use must wait for. If the device has no room, it frees
  // all the scratch and throws a DeviceError.
  Memory Reserve(size_t position, size_t size_bytes, std::vector<Event>& after);

 private:
  struct Allocation {
    Memory memory;
    size_t size_bytes = 0;
  };

  Device& device_;
  Queue& queue_;
  std::vector<Allocation> allocations_;
};

// A bound plan with its kernels loaded. Used from one thread at a time.
class PlanRunner {
 public:
  PlanRunner(std::shared_ptr<Module> module, BoundPlan plan);
  PlanRunner(const PlanRunner&) = delete;
  PlanRunner& operator=(const PlanRunner&) = delete;

  const BoundPlan& plan() const { return plan_; }

  // Appends the plan's scratch to `memory`, so that no run fails halfway for the lack of it.
  void Reserve(Scratch& scratch, std::vector<Memory>& memory, std::vector<Event>& after) const;

  // Queues the launches, one after another and the first after `after`. `memory` has each of the
  // plan's buffers. `events`, which may be null on an in-order queue, gets each launch's event as
  // it is queued. `before_launch` may queue what is to precede each.
  void Enqueue(Queue& queue, std::span<const Memory> memory, std::span<const Event> after,
               std::vector<Event>* events, const std::function<void()>& before_launch = {});

 private:
  const std::shared_ptr<Module> module_;
  const BoundPlan plan_;
  std::vector<std::unique_ptr<Kernel>> kernels_;  // One for each launch.
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_PLAN_RUNNER_H_
