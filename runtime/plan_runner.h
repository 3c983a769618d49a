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

  // Gives the memory for the prepared buffer at `position`, and adds to `after` what its first use
  // must wait for.
  using Allocate =
      std::function<Memory(size_t position, const v1::Buffer& layout, std::vector<Event>& after)>;

  // After Reserve(): appends the prepared buffers to `memory`, and queues the launches that fill
  // them. `after` becomes what the next command must wait for. It waits for the queue where a size
  // depends on a count, and throws a LAUNCH_FAILED fault if that count is impossible. Returns the
  // launches' events.
  std::vector<Event> Prepare(Queue& queue, std::vector<Memory>& memory, const CallValues& values,
                             std::vector<Event>& after, const Allocate& allocate,
                             const std::function<void()>& before_launch = {});
  // The same, for one run, with the prepared buffers in the scratch.
  std::vector<Event> Prepare(Queue& queue, std::vector<Memory>& memory, const CallValues& values,
                             std::vector<Event>& after, Scratch& scratch);

  // Queues the launches, one after another and the first after `after`. `memory` has each of the
  // plan's buffers. `events`, which may be null on an in-order queue, gets each launch's event as
  // it is queued. `before_launch` may queue what is to precede each.
  void Enqueue(Queue& queue, std::span<const Memory> memory, const CallValues& values,
               std::span<const Event> after, std::vector<Event>* events,
               const std::function<void()>& before_launch = {});

 private:
  v1::Buffer PreparedLayout(size_t position, Queue& queue, std::span<const Memory> memory,
                            std::span<const Event> after) const;

  const std::shared_ptr<Module> module_;
  const BoundPlan plan_;
  std::vector<std::unique_ptr<Kernel>> kernels_;  // One for each launch.
  std::vector<std::unique_ptr<Kernel>> preparing_kernels_;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_PLAN_RUNNER_H_
