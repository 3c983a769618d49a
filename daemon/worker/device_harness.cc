#include "daemon/worker/device_harness.h"

#include <utility>

#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/planning/banding.h"
#include "daemon/worker/energy.h"
#include "daemon/worker/host_harness.h"

namespace hone {

DeviceHarness::DeviceHarness(DeviceContext& context, worker::Allocate study, const Nvml* meter)
    : context_(context), study_(std::move(study)), meter_(meter) {
  for (const worker::BufferSetup& setup : study_.buffers()) {
    buffers_.emplace_back(context, setup, static_cast<int>(buffers_.size()));
  }
}

absl::Status DeviceHarness::Generate(uint64_t seed) {
  const Sizes sizes(study_.sizes().begin(), study_.sizes().end());
  for (size_t k = 0; k < buffers_.size(); ++k) {
    HONE_RETURN_IF_ERROR(buffers_[k].Generate(sizes, expr::RandomBits(seed, k)));
  }
  return absl::OkStatus();
}

void DeviceHarness::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (request.has_id()) {
    const absl::Duration time = RunGuarded(prepared_.at(request.id()), reference_scratch_, 0);
    reply.mutable_run()->set_time_ns(absl::ToInt64Nanoseconds(time));
  }
  for (DeviceBuffer& buffer : buffers_) buffer.RunReference(request, reply);
  if (!std::exchange(has_right_outputs_, true)) {
    // A dry run, so that no candidate's deadline pays for the first launch of these kernels.
    for (DeviceBuffer& buffer : buffers_) {
      worker::Reply ignored;
      if (!request.has_id()) buffer.PrepareForCheck(patterns_(), 0);
      buffer.CheckOutput(ignored);
    }
    if (!study_.warm_cache()) context_.inspector().FlushCaches();
  }
  context_.queue().Finish();
}

void DeviceHarness::Prepare(int64_t id, const v1::Plan& plan) {
  const Prepared& prepared = prepared_.try_emplace(id, context_, plan).first->second;
  try {
    MemoryFor(plan, scratch_);
    for (int k = 0; k < plan.scratch_size(); ++k) {
      context_.inspector().Poison(plan.scratch(k), scratch_[k].data(), {}, patterns_(), 0);
    }
    context_.inspector().PoisonLocalMemory(prepared.launches.local_bytes(), patterns_());
    context_.queue().Finish();
  } catch (const runtime::DeviceError& error) {
    throw NoRoomFault("its scratch buffers", error);
  }
}

std::vector<runtime::Memory> DeviceHarness::MemoryFor(const v1::Plan& plan,
                                                      GuardedScratch& scratch) {
  std::vector<runtime::Memory> memory;
  for (DeviceBuffer& buffer : buffers_) memory.push_back(buffer.live().data());
  for (int k = 0; k < plan.scratch_size(); ++k) {
    if (k == std::ssize(scratch)) scratch.emplace_back(context_, plan.scratch(k));
    scratch[k].Reshape(plan.scratch(k));
    memory.push_back(scratch[k].data());
  }
  return memory;
}

absl::Duration DeviceHarness::RunGuarded(Prepared& prepared, GuardedScratch& scratch,
                                         std::optional<int> poison_round) {
  const v1::Plan& plan = prepared.plan;
  runtime::Inspector& inspector = context_.inspector();
  const std::vector<runtime::Memory> memory = MemoryFor(plan, scratch);
  for (DeviceBuffer& buffer : buffers_) buffer.PrepareForCheck(patterns_(), poison_round);
  for (int k = 0; k < plan.scratch_size(); ++k) {
    scratch[k].WriteGuards(patterns_());
    if (!poison_round) continue;
    inspector.Poison(plan.scratch(k), scratch[k].data(), {}, patterns_(), *poison_round);
  }
  const absl::Duration time = prepared.launches.Run(
      memory, [&] { inspector.PoisonLocalMemory(prepared.launches.local_bytes(), patterns_()); });
  for (DeviceBuffer& buffer : buffers_) buffer.live().CheckGuards();
  for (int k = 0; k < plan.scratch_size(); ++k) scratch[k].CheckGuards();
  for (DeviceBuffer& buffer : buffers_) buffer.CheckUnmodified();
  return time;
}

void DeviceHarness::Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) {
  try {
    const absl::Duration time = RunGuarded(prepared_.at(id), scratch_, poison_round);
    reply.mutable_run()->set_time_ns(absl::ToInt64Nanoseconds(time));
  } catch (const runtime::CandidateFault& fault) {
    if (fault.damage == runtime::CandidateFault::Damage::kNone) RequireIntactOriginals();
    throw;
  }
  for (DeviceBuffer& buffer : buffers_) {
    buffer.CheckOutput(reply);
    if (reply.status() != v1::TRIAL_STATUS_OK) return RequireIntactOriginals();
  }
}

// A write that jumps the guards can land in the originals, and then every later check would fail.
void DeviceHarness::RequireIntactOriginals() {
  for (DeviceBuffer& buffer : buffers_) {
    buffer.Restore();
    if (buffer.OriginalsIntact()) continue;
    throw runtime::CandidateFault(
        v1::TRIAL_STATUS_OUT_OF_BOUNDS,
        "it wrote far outside its buffers, into Hone's copy of " + buffer.layout().name(),
        runtime::CandidateFault::Damage::kPerhapsEarlier);
  }
}

void DeviceHarness::RestoreUpdated() {
  for (DeviceBuffer& buffer : buffers_) {
    if (buffer.layout().role() == v1::BUFFER_ROLE_INOUT) buffer.Restore();
  }
}

absl::StatusOr<worker::Run> DeviceHarness::Time(int64_t id) {
  Prepared& prepared = prepared_.at(id);
  const std::vector<runtime::Memory> memory = MemoryFor(prepared.plan, scratch_);
  if (!prepared.launches.has_run()) {  // The warm-up, where no check has served as one.
    for (DeviceBuffer& buffer : buffers_) buffer.Restore();
    prepared.launches.Run(memory);
  }
  RestoreUpdated();
  if (!study_.warm_cache()) context_.inspector().FlushCaches();
  const absl::Duration time = prepared.launches.Run(memory);
  if (meter_ != nullptr) {
    return MeasureEnergy(context_, *meter_, prepared.power_history, time, [&](auto& events) {
      RestoreUpdated();
      prepared.launches.runner().Enqueue(context_.queue(), memory, {}, &events);
    });
  }
  worker::Run run;
  run.set_time_ns(absl::ToInt64Nanoseconds(time));
  return run;
}

v1::StageTimings DeviceHarness::TimeStages(int64_t id) {
  HostHarness host(context_, study_);
  host.CopyInputs(*this);
  host.Prepare(id, InOneBand(prepared_.at(id).plan), /*for_checks=*/false);
  return host.TimeStages(id);
}

}  // namespace hone
