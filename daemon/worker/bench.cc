#include "daemon/worker/bench.h"

#include <utility>

#include "core/base/status.h"
#include "core/expr/random.h"

namespace hone {

Bench::Bench(const Context& context, Inspector& inspector, const worker::Allocate& study)
    : context_(context),
      inspector_(inspector),
      sizes_(study.sizes().begin(), study.sizes().end()),
      warm_cache_(study.warm_cache()) {
  for (const worker::BufferSetup& setup : study.buffers()) {
    buffers_.emplace_back(context, inspector, setup, static_cast<int>(buffers_.size()));
  }
}

absl::Status Bench::Generate(uint64_t seed) {
  uint64_t position = 0;
  for (StudyBuffer& buffer : buffers_) {
    HONE_RETURN_IF_ERROR(buffer.Generate(sizes_, expr::RandomBits(seed, position++)));
  }
  return absl::OkStatus();
}

worker::Reply Bench::Adopt(Program* reference, const worker::Adopt& request) {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  if (reference != nullptr) {
    reply.set_time_ns(absl::ToInt64Nanoseconds(RunGuarded(*reference, reference_scratch_, 0)));
  }
  for (StudyBuffer& buffer : buffers_) buffer.Adopt(request, reply);
  if (!std::exchange(has_adopted_, true)) {
    // A dry run, so that no candidate's deadline pays for the first launch of these kernels.
    for (StudyBuffer& buffer : buffers_) {
      worker::Reply ignored;
      if (reference == nullptr) buffer.PrepareForCheck(patterns_(), 0);
      buffer.CheckOutput(ignored);
    }
    if (!warm_cache_) inspector_.FlushCaches();
  }
  context_.queue.finish();
  return reply;
}

void Bench::Prepare(const Program& program) {
  const v1::Plan& plan = program.plan();
  try {
    Bind(plan, scratch_);
    for (int k = 0; k < plan.scratch_size(); ++k) {
      inspector_.Poison(plan.scratch(k), scratch_[k].data(), cl::Buffer(), patterns_(), 0);
    }
    inspector_.PoisonLocalMemory(program.local_bytes(), patterns_());
    context_.queue.finish();
  } catch (const cl::Error& error) {
    throw Fault{v1::TRIAL_STATUS_LAUNCH_FAILED,
                "its scratch buffers do not fit: " + ErrorText(error), /*tainted=*/true};
  }
}

BuffersByName Bench::Bind(const v1::Plan& plan, Scratch& scratch) {
  BuffersByName bound;
  for (StudyBuffer& buffer : buffers_) bound[buffer.layout().name()] = buffer.live().data();
  for (int k = 0; k < plan.scratch_size(); ++k) {
    if (k == std::ssize(scratch)) scratch.emplace_back(context_, plan.scratch(k));
    scratch[k].Reshape(plan.scratch(k));
    bound[plan.scratch(k).name()] = scratch[k].data();
  }
  return bound;
}

absl::Duration Bench::RunGuarded(Program& program, Scratch& scratch,
                                 std::optional<int> poison_round) {
  const v1::Plan& plan = program.plan();
  const BuffersByName bound = Bind(plan, scratch);
  for (StudyBuffer& buffer : buffers_) buffer.PrepareForCheck(patterns_(), poison_round);
  for (int k = 0; k < plan.scratch_size(); ++k) {
    scratch[k].Arm(patterns_());
    if (!poison_round) continue;
    inspector_.Poison(plan.scratch(k), scratch[k].data(), cl::Buffer(), patterns_(), *poison_round);
  }

  const absl::Duration time =
      program.Run(bound, [&] { inspector_.PoisonLocalMemory(program.local_bytes(), patterns_()); });

  for (StudyBuffer& buffer : buffers_) buffer.live().CheckGuards();
  for (int k = 0; k < plan.scratch_size(); ++k) scratch[k].CheckGuards();
  for (StudyBuffer& buffer : buffers_) buffer.CheckUnmodified();
  return time;
}

worker::Reply Bench::Check(Program& program, std::optional<int> poison_round) {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  try {
    reply.set_time_ns(absl::ToInt64Nanoseconds(RunGuarded(program, scratch_, poison_round)));
  } catch (const Fault& fault) {
    if (!fault.tainted) AssessDamage();
    throw;
  }
  for (StudyBuffer& buffer : buffers_) {
    buffer.CheckOutput(reply);
    if (reply.status() == v1::TRIAL_STATUS_OK) continue;
    AssessDamage();
    break;
  }
  return reply;
}

// A write that jumps the guards can land in the originals, and then every later check would fail.
void Bench::AssessDamage() {
  for (StudyBuffer& buffer : buffers_) {
    buffer.Restore();
    if (buffer.OriginalsIntact()) continue;
    throw Fault{v1::TRIAL_STATUS_OUT_OF_BOUNDS,
                "it wrote far outside its buffers, into Hone's copy of " + buffer.layout().name(),
                /*tainted=*/true, /*may_be_inherited=*/true};
  }
}

void Bench::RestoreUpdated() {
  for (StudyBuffer& buffer : buffers_) {
    if (buffer.layout().role() == v1::BUFFER_ROLE_INOUT) buffer.Restore();
  }
}

absl::StatusOr<worker::Reply> Bench::Meter(Program& program, const Nvml& nvml) {
  const absl::Duration run_time = Time(program);
  return MeasureEnergy(
      context_, nvml, program, Bind(program.plan(), scratch_), [this] { RestoreUpdated(); },
      run_time);
}

absl::Duration Bench::Time(Program& program) {
  const BuffersByName bound = Bind(program.plan(), scratch_);
  if (!program.has_run()) {  // The warm-up, where no check has served as one.
    for (StudyBuffer& buffer : buffers_) buffer.Restore();
    program.Run(bound);
  }
  RestoreUpdated();
  if (!warm_cache_) inspector_.FlushCaches();
  return program.Run(bound);
}

}  // namespace hone
