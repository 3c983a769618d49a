#include "client/cpp/executable.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "client/cpp/errors.h"
#include "core/workload/data/record.h"

namespace hone::library {
namespace {

std::atomic<int64_t> executable_count = 0;

// What a recorded run uses, whatever becomes of the plan and the scratch later.
struct Recorded {
  std::shared_ptr<Executable> executable;
  std::vector<runtime::Memory> memory;
};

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
  parameters_ = Parameters(plan);
  if (!plan.prepared().empty()) preparation_digest_ = PreparationDigest(plan);
  if (plan.bands().empty()) {
    runner_.emplace(std::move(module), ValueOrThrow(runtime::Bind(plan)));
  } else {
    bands_ = ValueOrThrow(runtime::LoadBands(plan, std::move(module)));
  }
  is_loaded_ = true;
}

const Parameters& Executable::parameters() {
  if (is_loaded_) return parameters_;
  const std::scoped_lock lock(mutex_);
  if (!is_loaded_) Load(make_plan_(), module_);
  return parameters_;
}

void Executable::Prepare(runtime::Device& device, Constants& constants) {
  constants.RequireSuitable(parameters());
  if (preparation_digest_.empty()) return;
  prepared_ = constants.Prepared(device, preparation_digest_,
                                 [&] { return RunPreparation(device, constants.bound()); });
}

PreparedMemory Executable::RunPreparation(runtime::Device& device, const BoundCall& constants) {
  const runtime::BoundPlan& plan = runner_.value().plan();
  if (const absl::Status status = runtime::CheckOffsets(plan, constants.values); !status.ok())
    throw ToError(status);
  const std::unique_ptr<runtime::Queue> queue = device.MakeQueue();
  runtime::Scratch scratch(device, *queue);
  std::vector<runtime::Memory> memory = constants.memory;
  std::vector<runtime::Event> after;
  runner_->Reserve(scratch, memory, after);
  PreparedMemory prepared;
  prepared.sizes_bytes.resize(plan.buffers.size() - plan.first_prepared);
  const auto allocate = [&](size_t position, const v1::Buffer& layout,
                            std::vector<runtime::Event>& awaited) {
    prepared.sizes_bytes[position - plan.first_prepared] = layout.size_bytes();
    return scratch.Reserve(position - plan.first_scratch, layout.size_bytes(), awaited);
  };
  runner_->Prepare(*queue, memory, constants.values, after, allocate);
  queue->Finish();
  device.Wait(after);  // Unlike the queue, an event tells of a failure.
  prepared.memory.assign(memory.begin() + static_cast<ptrdiff_t>(plan.first_prepared),
                         memory.end());
  return prepared;
}

std::vector<Executable::StagedOutput> Executable::StageOutputs(
    BorrowedQueue& on, BoundCall& bound, std::vector<runtime::Event>& after) const {
  std::vector<StagedOutput> staged;
  const runtime::BoundPlan& plan = runner_.value().plan();
  for (const size_t k : bound.write_only) {
    const v1::Buffer& layout = plan.buffers[k];
    const int64_t offset =
        bound.values.offsets.empty() ? 0 : std::exchange(bound.values.offsets[k], 0);
    const size_t place = plan.buffers.size() - plan.first_scratch + staged.size();
    staged.push_back({k, {bound.memory[k], static_cast<size_t>(offset * ItemBytes(layout))}});
    bound.memory[k] = on.scratch.Reserve(place, layout.size_bytes(), after);
    if (!layout.partial()) continue;
    runtime::Event copied;
    on.queue->Copy(staged.back().target, bound.memory[k], layout.size_bytes(), {after, &copied});
    after = {copied};
  }
  return staged;
}

RunEvents Executable::Enqueue(BorrowedQueue& on, BoundCall bound, List<cl_event> wait_for,
                              bool with_events, uint64_t recording) {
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

  const runtime::BoundPlan& plan = runner_->plan();
  if (const absl::Status status = runtime::CheckOffsets(plan, bound.values); !status.ok())
    throw ToError(status);
  const bool prepares = plan.first_prepared < plan.buffers.size() && prepared_ == nullptr;
  const std::scoped_lock lock(on.mutex, mutex_);
  // On an out-of-order queue, only events keep two runs from using the scratch at once. To wait for
  // a run that has failed would fail this one, and so all that follow.
  const bool waits_for_scratch =
      !queue.is_in_order() &&
      (plan.first_scratch < plan.first_prepared || prepares || !bound.write_only.empty());
  if (waits_for_scratch && on.scratch_free &&
      on.device.StateOf(on.scratch_free) == runtime::EventState::kPending) {
    after.push_back(on.scratch_free);
  }
  std::vector<runtime::Event> events;
  const absl::Cleanup even_after_a_failure = [&] {
    if (waits_for_scratch && !events.empty()) on.scratch_free = events.back();
  };

  std::vector<runtime::Memory>& memory = bound.memory;
  std::vector<StagedOutput> staged;
  runtime::Scratch& scratch = on.ScratchFor(recording);
  try {
    runner_->Reserve(scratch, memory, after);
    staged = StageOutputs(on, bound, after);
    if (prepares) events = runner_->Prepare(queue, memory, bound.values, after, scratch);
  } catch (const runtime::DeviceError& error) {
    throw NoRoom(error);
  }
  if (prepared_ != nullptr) {
    for (const runtime::Memory& each : prepared_->memory)
      memory.push_back(runtime::Memory::Borrow(each.native()));
  }

  if (recording != 0)
    queue.KeepForRecording(std::make_shared<Recorded>(Recorded{shared_from_this(), memory}));
  const size_t first_launch = events.size();
  const bool needs_events = with_events || !queue.is_in_order() || !staged.empty();
  runner_->Enqueue(queue, memory, bound.values, after, needs_events ? &events : nullptr);
  const size_t last_launch = events.size() - 1;
  for (const auto& [position, target] : staged) {
    runtime::Event copied;
    queue.Copy(memory[position], target, plan.buffers[position].size_bytes(),
               {{&events.back(), 1}, &copied});
    events.push_back(std::move(copied));
  }
  was_enqueued_ = true;
  return needs_events ? RunEvents{events[first_launch], events[last_launch], events.back()}
                      : RunEvents();
}

}  // namespace hone::library
