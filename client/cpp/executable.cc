#include "client/cpp/executable.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "client/cpp/errors.h"

namespace hone::library {
namespace {

std::atomic<int64_t> executable_count = 0;

Provenance FromWire(v1::Provenance provenance) {
  if (provenance == v1::PROVENANCE_TUNED) return Provenance::kTuned;
  if (provenance == v1::PROVENANCE_PINNED) return Provenance::kPinned;
  if (provenance == v1::PROVENANCE_SELECTED) return Provenance::kSelected;
  return provenance == v1::PROVENANCE_NEIGHBOR ? Provenance::kNeighbor : Provenance::kDefault;
}

template <typename Message>
std::optional<int64_t> TrialOf(const Message& message) {
  return message.has_trial_id() ? std::optional(message.trial_id()) : std::nullopt;
}

}  // namespace

std::shared_ptr<Executable> Executable::Of(const v1::Best& best, runtime::ModuleCache& modules) {
  const Choice choice{.provenance = FromWire(best.provenance()),
                      .checked = best.checked(),
                      .strategy = best.strategy(),
                      .params = {best.params().begin(), best.params().end()},
                      .checked_in_range = best.checked_in_range()};
  return TranslatingErrors(
      [&] { return std::make_shared<Executable>(best.plan(), choice, TrialOf(best), modules); });
}

std::shared_ptr<Executable> Executable::Of(const v1::StandIn& stand_in,
                                           runtime::ModuleCache& modules) {
  const Choice choice{
      .provenance = stand_in.has_trial_id() ? Provenance::kStandIn : Provenance::kReference,
      .checked = true,
      .strategy = stand_in.strategy(),
      .params = {stand_in.params().begin(), stand_in.params().end()}};
  return TranslatingErrors([&] {
    return std::make_shared<Executable>(stand_in.plan(), choice, TrialOf(stand_in), modules);
  });
}

Executable::Executable(const v1::Plan& plan, Choice choice, std::optional<int64_t> trial_id,
                       runtime::ModuleCache& modules)
    : serial_number_(++executable_count), choice_(std::move(choice)), trial_id_(trial_id) {
  for (const v1::Buffer& buffer : plan.buffers())
    choice_.buffer_bytes[buffer.name()] = buffer.size_bytes();
  Load(plan, modules.Get(plan));
}

Executable::Executable(std::function<v1::Plan()> make_plan, Choice choice,
                       std::shared_ptr<runtime::Module> module)
    : serial_number_(++executable_count),
      choice_(std::move(choice)),
      make_plan_(std::move(make_plan)),
      module_(std::move(module)) {}

void Executable::Load(const v1::Plan& plan, std::shared_ptr<runtime::Module> module) {
  buffers_.assign(plan.buffers().begin(), plan.buffers().end());
  if (plan.bands().empty()) {
    runner_.emplace(std::move(module), ValueOrThrow(runtime::Bind(plan)));
  } else {
    bands_ = ValueOrThrow(runtime::LoadBands(plan, std::move(module)));
  }
  is_loaded_ = true;
}

std::span<const v1::Buffer> Executable::buffers() {
  if (is_loaded_) return buffers_;
  const std::scoped_lock lock(mutex_);
  if (!is_loaded_) Load(make_plan_(), module_);
  return buffers_;
}

RunEvents Executable::Enqueue(BorrowedQueue& on, BoundMemory bound, List<cl_event> wait_for,
                              bool with_events) {
  runtime::Queue& queue = *on.queue;
  std::vector<runtime::Event> after;
  for (const cl_event event : wait_for) {
    if (event == nullptr) throw BadInput("an event to wait for is null");
    after.push_back(runtime::Event::Borrow(event));
  }
  if (runner_.value().plan().launches.empty()) {
    runtime::Event marker;
    queue.Mark({after, &marker});
    return {marker, marker, marker};
  }

  const std::scoped_lock lock(on.mutex, mutex_);
  std::vector<runtime::Memory>& memory = bound.memory;
  std::vector<runtime::Memory> targets;  // The application's write-only outputs.
  try {
    runner_->Reserve(on.scratch, memory, after);
    for (const size_t k : bound.write_only) {
      const size_t position = memory.size() - buffers_.size() + targets.size();
      targets.push_back(
          std::exchange(memory[k], on.scratch.Reserve(position, buffers_[k].size_bytes(), after)));
    }
  } catch (const runtime::DeviceError& error) {
    throw NoRoom(error);
  }

  // On an out-of-order queue, only events keep two runs from using the scratch at once. To wait for
  // a run that has failed would fail this one, and so all that follow.
  const bool waits_for_scratch =
      !queue.is_in_order() && (memory.size() > buffers_.size() || !targets.empty());
  if (waits_for_scratch && on.scratch_free &&
      on.device.StateOf(on.scratch_free) == runtime::EventState::kPending) {
    after.push_back(on.scratch_free);
  }
  std::vector<runtime::Event> events;
  const absl::Cleanup even_after_a_failure = [&] {
    if (waits_for_scratch && !events.empty()) on.scratch_free = events.back();
  };

  const bool needs_events = with_events || !queue.is_in_order() || !targets.empty();
  runner_->Enqueue(queue, memory, after, needs_events ? &events : nullptr);
  const size_t launch_count = events.size();
  for (size_t k = 0; k < targets.size(); ++k) {
    const size_t position = bound.write_only[k];
    runtime::Event copied;
    queue.Copy(memory[position], targets[k], buffers_[position].size_bytes(),
               {{&events.back(), 1}, &copied});
    events.push_back(std::move(copied));
  }
  was_enqueued_ = true;
  return needs_events ? RunEvents{events.front(), events[launch_count - 1], events.back()}
                      : RunEvents();
}

}  // namespace hone::library
