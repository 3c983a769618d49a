#include "client/cpp/executable.h"

#include <map>
#include <utility>

#include "client/cpp/errors.h"

namespace hone::library {
namespace {

Provenance FromWire(v1::Provenance provenance) {
  if (provenance == v1::PROVENANCE_TUNED) return Provenance::kTuned;
  if (provenance == v1::PROVENANCE_PINNED) return Provenance::kPinned;
  return provenance == v1::PROVENANCE_NEIGHBOR ? Provenance::kNeighbor : Provenance::kDefault;
}

template <typename Message>
std::optional<int64_t> TrialOf(const Message& message) {
  return message.has_trial_id() ? std::optional(message.trial_id()) : std::nullopt;
}

}  // namespace

std::shared_ptr<Executable> Executable::Choose(const v1::GetBestResponse& answer,
                                               bool allow_unchecked, Programs& programs) {
  const v1::Best& best = answer.best();
  if (answer.has_best() && (best.checked() || allow_unchecked)) {
    Choice choice{.provenance = FromWire(best.provenance()),
                  .checked = best.checked(),
                  .strategy = best.strategy(),
                  .params = {best.params().begin(), best.params().end()}};
    try {
      return WithOpenCl([&] {
        return std::make_shared<Executable>(best.plan(), choice, TrialOf(best), programs);
      });
    } catch (const Error&) {
      if (!answer.has_stand_in()) throw;
    }
  }
  if (!answer.has_stand_in()) return nullptr;
  const v1::StandIn& stand_in = answer.stand_in();
  const Choice choice{
      .provenance = stand_in.has_trial_id() ? Provenance::kStandIn : Provenance::kReference,
      .checked = true,
      .strategy = stand_in.strategy(),
      .params = {stand_in.params().begin(), stand_in.params().end()}};
  return WithOpenCl([&] {
    return std::make_shared<Executable>(stand_in.plan(), choice, TrialOf(stand_in), programs);
  });
}

Executable::Executable(v1::Plan plan, Choice choice, std::optional<int64_t> trial_id,
                       Programs& programs)
    : plan_(std::move(plan)),
      choice_(std::move(choice)),
      trial_id_(trial_id),
      program_(programs.Build(plan_)) {
  std::string().swap(*plan_.mutable_source());
  std::map<std::string, size_t> positions;
  for (const v1::Buffer& buffer : plan_.buffers()) {
    positions.emplace(buffer.name(), positions.size());
    choice_.buffer_bytes[buffer.name()] = buffer.size_bytes();
  }
  if (!plan_.bands().empty()) return;  // A pipeline runs those.
  for (const v1::Buffer& buffer : plan_.scratch()) {
    positions.emplace(buffer.name(), positions.size());
  }
  for (const v1::Launch& launch : plan_.launches()) {
    Step& step = steps_.emplace_back(Step{.kernel = {*program_, launch.kernel().c_str()},
                                          .global = Range(launch.global_size()),
                                          .local = Range(launch.local_size())});
    for (int k = 0; k < launch.arguments_size(); ++k) {
      const v1::Argument& argument = launch.arguments(k);
      if (argument.has_buffer()) {
        step.buffer_arguments.emplace_back(k, positions.at(argument.buffer()));
      } else {
        SetValue(step.kernel, k, argument);
      }
    }
  }
}

RunEvents Executable::Enqueue(Lane& lane, const std::vector<BoundBuffer>& buffers,
                              List<cl_event> wait_for, bool with_events) {
  std::vector<cl::Event> after;
  for (const cl_event event : wait_for) {
    if (event == nullptr) throw BadInput("an event to wait for is null");
    after.emplace_back(event, /*retainObject=*/true);
  }
  RunEvents events;
  if (steps_.empty()) {
    lane.queue.enqueueMarkerWithWaitList(&after, &events.done);
    events.last = events.done;
    return events;
  }
  const std::scoped_lock lock(lane.mutex, mutex_);
  std::vector<cl_mem> memory(buffers.size());
  size_t scratch_count = 0;
  for (const v1::Buffer& scratch : plan_.scratch()) {
    memory.push_back(lane.Reserve(scratch_count++, scratch.size_bytes(), after));
  }
  for (int k = 0; k < plan_.buffers_size(); ++k) {
    memory[k] = buffers[k].write_only
                    ? lane.Reserve(scratch_count++, plan_.buffers(k).size_bytes(), after)
                    : buffers[k].memory;
  }
  const bool takes_turns = !lane.in_order && scratch_count > 0;
  // To wait for a run that has failed would fail this one, and so all that follow.
  if (takes_turns && lane.scratch_free() != nullptr &&
      lane.scratch_free.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
    after.push_back(lane.scratch_free);
  }
  cl::Event* const latest = with_events || !lane.in_order ? &events.done : nullptr;
  const auto follow_latest = [&] {
    after.assign(lane.in_order ? 0 : 1, events.done);
    if (takes_turns) lane.scratch_free = events.done;
  };
  for (Step& step : steps_) {
    for (const auto& [index, position] : step.buffer_arguments) {
      step.kernel.setArg(index, sizeof(cl_mem), &memory[position]);
    }
    lane.queue.enqueueNDRangeKernel(step.kernel, cl::NullRange, step.global, step.local, &after,
                                    latest);
    if (&step == &steps_.front()) events.first = events.done;
    follow_latest();
  }
  events.last = events.done;
  for (int k = 0; k < plan_.buffers_size(); ++k) {
    if (!buffers[k].write_only) continue;
    lane.queue.enqueueCopyBuffer(cl::Buffer(memory[k], /*retainObject=*/true),
                                 cl::Buffer(buffers[k].memory, /*retainObject=*/true), 0, 0,
                                 plan_.buffers(k).size_bytes(), &after, latest);
    follow_latest();
  }
  was_enqueued_ = true;
  return events;
}

}  // namespace hone::library
