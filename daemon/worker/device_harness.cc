#include "daemon/worker/device_harness.h"

#include <utility>

#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/data/contents.h"
#include "core/workload/planning/banding.h"
#include "core/workload/study.h"
#include "daemon/worker/energy.h"
#include "daemon/worker/generate_inputs.h"
#include "daemon/worker/host_harness.h"

namespace hone {

DeviceHarness::DeviceHarness(DeviceContext& context, worker::Allocate study, const Nvml* meter)
    : context_(context),
      study_(std::move(study)),
      meter_(meter),
      prepared_(context, context.info().global_memory_bytes() - MemoryBytes(study_.buffers())) {
  for (const worker::BufferSetup& setup : study_.buffers()) {
    outputs_.Add(setup, buffers_.emplace_back(context, setup).access());
  }
}

absl::Status DeviceHarness::Generate(const worker::Generate& request) {
  seed_ = request.seed();
  prepared_for_.reset();
  return GenerateInputs(request, study_, context_.info(), buffers_, values_);
}

void DeviceHarness::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (request.has_id()) {
    outputs_.NoteReference(loaded_.at(request.id()).built);
    *reply.mutable_run() = RunGuarded(loaded_.at(request.id()), reference_scratch_, 0);
  }
  for (DeviceBuffer& buffer : buffers_) buffer.KeepRightOutput();
  outputs_.RunReference(request, reply);
  if (!std::exchange(has_right_outputs_, true)) {
    // A dry run, so that no candidate's deadline pays for the first launch of these kernels.
    if (!request.has_id()) PrepareBuffersForCheck({}, 0);
    outputs_.DryRun();
    if (!study_.warm_cache()) context_.inspector().FlushCaches();
  }
  context_.queue().Finish();
}

void DeviceHarness::Load(int64_t id, const v1::Plan& plan) {
  const Loaded& loaded = loaded_.try_emplace(id, context_, plan).first->second;
  try {
    MemoryFor(plan, scratch_);
    PoisonScratch(plan, scratch_, 0);
    for (const v1::Buffer& layout : plan.prepared()) context_.WarmUpInspector(layout.type());
    context_.WarmUpLocalPoison(loaded.built.local_bytes);
    if (!plan.scratch().empty()) context_.queue().Finish();
  } catch (const runtime::DeviceError& error) {
    throw NoRoomFault("its scratch buffers", error);
  }
}

std::vector<runtime::Memory> DeviceHarness::MemoryFor(const v1::Plan& plan, GuardedScratch& scratch,
                                                      bool for_check) {
  std::vector<runtime::Memory> memory;
  for (DeviceBuffer& buffer : buffers_)
    memory.push_back(for_check ? buffer.checked() : buffer.timed());
  for (int k = 0; k < plan.scratch_size(); ++k) {
    if (k == std::ssize(scratch)) scratch.emplace_back(context_, plan.scratch(k));
    scratch[k].Reshape(plan.scratch(k));
    memory.push_back(scratch[k].data());
  }
  return memory;
}

void DeviceHarness::PoisonScratch(const v1::Plan& plan, GuardedScratch& scratch, int round) {
  for (int k = 0; k < plan.scratch_size(); ++k) {
    context_.inspector().Poison(plan.scratch(k), scratch[k].data(), {}, patterns_(), round);
  }
}

runtime::CallValues DeviceHarness::PrepareBuffersForCheck(const runtime::BoundPlan& plan,
                                                          std::optional<int> poison_round) {
  runtime::CallValues values = values_;
  const int round = poison_round.value_or(0);
  for (size_t k = 0; k < buffers_.size(); ++k) {
    const uint64_t noise = expr::RandomBits(seed_ + 1 + round, k);
    values.offsets.push_back(DrawOffset(buffers_[k].layout(), noise, round));
  }
  runtime::FitOffsets(plan, values);
  checked_offsets_.assign(values.offsets.begin(), values.offsets.end());
  for (size_t k = 0; k < buffers_.size(); ++k)
    buffers_[k].PrepareForCheck(patterns_(), poison_round, values.offsets[k]);
  return values;
}

worker::Run DeviceHarness::RunGuarded(Loaded& loaded, GuardedScratch& scratch,
                                      std::optional<int> poison_round,
                                      const std::function<void()>& queue_more_checks) {
  const v1::Plan& plan = loaded.plan;
  const runtime::CallValues values = PrepareBuffersForCheck(loaded.built.bound, poison_round);
  std::vector<runtime::Memory> memory = MemoryFor(plan, scratch, /*for_check=*/true);
  for (int k = 0; k < plan.scratch_size(); ++k) scratch[k].WriteGuards(patterns_());
  if (poison_round) PoisonScratch(plan, scratch, *poison_round);

  worker::Run run;
  prepared_for_.reset();
  run.set_prepare_ns(
      absl::ToInt64Nanoseconds(prepared_.Fill(loaded.launches.runner(), memory, values,
                                              loaded.built.local_bytes, poison_round.value_or(0))));
  // No run may count on what preparing has left in the scratch.
  if (poison_round && !plan.prepare().empty()) PoisonScratch(plan, scratch, *poison_round);
  const auto poison_local_memory = [&] {
    context_.inspector().PoisonLocalMemory(loaded.built.local_bytes, patterns_());
  };
  std::vector<std::future<void>> checks;
  const auto queue_checks = [&] {
    for (DeviceBuffer& buffer : buffers_) buffer.EndCheck();
    checks.push_back(prepared_.CheckUnchanged());
    for (DeviceBuffer& buffer : buffers_) checks.push_back(buffer.CheckUnmodified());
    queue_more_checks();
  };
  run.set_time_ns(absl::ToInt64Nanoseconds(
      loaded.launches.Run(memory, values, poison_local_memory, queue_checks)));

  for (const DeviceBuffer& buffer : buffers_) buffer.CheckGuards();
  for (int k = 0; k < plan.scratch_size(); ++k) scratch[k].CheckGuards();
  for (std::future<void>& check : checks) check.get();
  return run;
}

void DeviceHarness::Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) {
  std::future<void> comparison;
  try {
    *reply.mutable_run() = RunGuarded(loaded_.at(id), scratch_, poison_round,
                                      [&] { comparison = outputs_.Check(reply); });
  } catch (const runtime::CandidateFault& fault) {
    if (fault.damage == runtime::CandidateFault::Damage::kNone) RequireIntactOriginals();
    throw;
  }
  comparison.get();
  if (reply.status() != v1::TRIAL_STATUS_OK) RequireIntactOriginals();
}

void DeviceHarness::RunOnce(const v1::Plan& plan) {
  Loaded loaded(context_, plan);
  runtime::Queue& queue = context_.queue();
  for (DeviceBuffer& buffer : buffers_) buffer.Restore();
  std::vector<runtime::Memory> memory = MemoryFor(plan, scratch_);
  runtime::Scratch prepared(context_.device(), queue);
  std::vector<runtime::Event> after;
  loaded.launches.runner().Prepare(queue, memory, values_, after, prepared);
  loaded.launches.runner().Enqueue(queue, memory, values_, {}, nullptr);
  queue.Finish();
}

worker::Inspection DeviceHarness::Inspect() {
  worker::Inspection inspection = outputs_.Inspect();
  inspection.mutable_offsets()->Assign(checked_offsets_.begin(), checked_offsets_.end());
  return inspection;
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
    if (buffer.layout().role() == v1::BUFFER_ROLE_INOUT && !buffer.layout().partial())
      buffer.Restore();
  }
}

absl::StatusOr<worker::Run> DeviceHarness::Time(int64_t id) {
  Loaded& loaded = loaded_.at(id);
  std::vector<runtime::Memory> memory = MemoryFor(loaded.plan, scratch_);
  const bool prepares = !loaded.plan.prepared().empty();
  const bool must_prepare = prepares && prepared_for_ != id;
  // The warm-up, where no check has served as one, or preparing has replaced the caches' contents.
  const bool warms_up = !loaded.launches.has_run() || (must_prepare && study_.warm_cache());
  if (warms_up) {
    for (DeviceBuffer& buffer : buffers_) buffer.Restore();
  }
  if (must_prepare) {
    prepared_for_.reset();
    prepared_.Fill(loaded.launches.runner(), memory, values_, loaded.built.local_bytes, 0);
    prepared_for_ = id;
  } else if (prepares) {
    prepared_.AppendTo(memory);
  }
  if (warms_up) loaded.launches.Run(memory, values_);
  RestoreUpdated();
  if (!study_.warm_cache()) context_.inspector().FlushCaches();
  const absl::Duration time = loaded.launches.Run(memory, values_);
  for (DeviceBuffer& buffer : buffers_) buffer.EndSample();
  if (meter_ != nullptr) {
    return MeasureEnergy(context_, *meter_, loaded.power_history, time, [&](auto& events) {
      RestoreUpdated();
      loaded.launches.runner().Enqueue(context_.queue(), memory, values_, {}, &events);
    });
  }
  worker::Run run;
  run.set_time_ns(absl::ToInt64Nanoseconds(time));
  return run;
}

v1::StageTimings DeviceHarness::TimeStages(int64_t id) {
  HostHarness host(context_, study_);
  host.CopyInputs(*this, values_);
  host.Load(id, InOneBand(loaded_.at(id).plan), /*for_checks=*/false);
  return host.TimeStages(id);
}

}  // namespace hone
