// WorkerDevice's loading of a study's inputs, and of the right outputs for them.

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/expr/random.h"
#include "daemon/pool/worker_device.h"
#include "daemon/tuning/blame.h"
#include "daemon/tuning/failures.h"

namespace hone {
namespace {

constexpr int64_t kReferenceId = 0;

// A short --timeout is meant for candidates: the reference is plain, and may well be slower.
constexpr absl::Duration kLeastReferenceTimeout = absl::Seconds(10);
// A reference that takes longer is not run a second time to see that it repeats its output.
constexpr absl::Duration kSlowReference = absl::Milliseconds(500);

bool Ran(const worker::Reply& reply) { return reply.status() == v1::TRIAL_STATUS_OK; }

}  // namespace

absl::StatusOr<Outcome> WorkerDevice::LoadInputs(uint64_t seed,
                                                 const std::optional<Candidate>& source) {
  seed_ = seed;
  if (std::exchange(source_, source) != source) allocated_ = reference_repeats_ = false;
  const absl::Duration start = SteadyClock();
  for (int attempts = 1;; ++attempts) {
    absl::StatusOr<Outcome> outcome = TryToLoadInputs();
    const bool is_doubtful =
        outcome.ok() ? IsUnexplained(outcome->status, outcome->detail) : !workers_.timer.running();
    const bool may_pass = (!outcome.ok() && workers_.timer.suffered_machines_fault()) ||
                          (is_doubtful && SteadyClock() - start < kLeastReferenceTimeout);
    if (!may_pass || !AwaitRetry(attempts, stop_)) return outcome;
    workers_.timer.Stop();
  }
}

absl::StatusOr<Outcome> WorkerDevice::TryToLoadInputs() {
  // A worker left over from an earlier job may have died since, and is then replaced.
  if (!allocated_ && workers_.timer.running()) Allocate().IgnoreError();
  if (!allocated_ || !workers_.timer.running()) HONE_RETURN_IF_ERROR(Allocate());
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, PrepareReference());

  // The decoys may take several draws, of which the last must be the one that was asked for.
  uint64_t draw = !decoys_.finished() && decoys_.needs_two_draws() ? 0 : 1;
  for (bool is_last = false; Ran(reply) && !is_last; ++draw) {
    const bool is_asked_for = draw == 1 || decoys_.finished();
    HONE_ASSIGN_OR_RETURN(reply, Draw(is_asked_for ? seed_ : expr::RandomBits(seed_, draw)));
    if (Ran(reply) && !decoys_.finished()) HONE_RETURN_IF_ERROR(decoys_.Observe(reply.run()));
    is_last = is_asked_for && decoys_.finished();
  }
  return ToOutcome(reply);
}

absl::Status WorkerDevice::ReloadInputs() {
  HONE_ASSIGN_OR_RETURN(const Outcome outcome, LoadInputs(seed_, source_));
  return outcome.ok() ? absl::OkStatus() : ReferenceError(study_, outcome.status, outcome.detail);
}

absl::Status WorkerDevice::Allocate() {
  const auto charge = Charge(spent_.allocating);
  prepared_.clear();
  reference_prepared_ = false;
  HONE_RETURN_IF_ERROR(workers_.timer.Start(stop_));
  worker::Request request;
  worker::Allocate& allocate = *request.mutable_allocate();
  allocate.mutable_buffers()->Assign(study_.buffers().begin(), study_.buffers().end());
  allocate.mutable_sizes()->insert(study_.sizes().begin(), study_.sizes().end());
  allocate.set_warm_cache(study_.cache_mode() == v1::CACHE_MODE_WARM);
  allocate.set_objective(study_.objective());
  for (worker::BufferSetup& setup : *allocate.mutable_buffers()) {
    if (data_->computes_answers())
      setup.set_has_expected(setup.buffer().role() != v1::BUFFER_ROLE_IN);
  }
  HONE_RETURN_IF_ERROR(RequireSuccess(request, "allocating the buffers").status());
  WorkerBuffers buffers = TimersBuffers();
  HONE_RETURN_IF_ERROR(data_->LoadFixed(buffers));
  allocated_ = true;
  return absl::OkStatus();
}

WorkerBuffers WorkerDevice::TimersBuffers() {
  return {[this](const worker::Request& request) {
            return RequireSuccess(request, "copying the data");
          },
          /*takes_answers=*/true};
}

absl::StatusOr<worker::Reply> WorkerDevice::CallReference(const worker::Request& request,
                                                          const char* activity) {
  const auto charge = Charge(spent_.reference);
  CallLimits limits = Limits(activity, std::max(timeout_, kLeastReferenceTimeout));
  limits.is_build = request.has_prepare();
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, workers_.timer.Call(request, limits));
  if (reply.machines_fault()) {
    return absl::FailedPreconditionError("the machine keeps the reference from running: " +
                                         reply.detail());
  }
  return reply;
}

absl::StatusOr<worker::Reply> WorkerDevice::PrepareReference() {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  const std::optional<v1::Plan>& reference = study_.reference();
  if (!RunsReference() || reference_prepared_) return reply;
  worker::Request request;
  worker::Prepare& prepare = *request.mutable_prepare();
  prepare.set_id(kReferenceId);
  const absl::StatusOr<v1::Plan> plan = source_ ? study_.ReferencePlanOf(*source_) : *reference;
  if (!plan.ok()) {
    reply.set_status(v1::TRIAL_STATUS_LAUNCH_FAILED);
    reply.set_detail(std::string(plan.status().message()));
    return reply;
  }
  *prepare.mutable_plan() = *plan;
  reference_scratch_bytes_ = std::min(ScratchBytes(*plan), study_.device().global_memory_bytes());
  scratch_bytes_ = std::max(scratch_bytes_, reference_scratch_bytes_);
  HONE_ASSIGN_OR_RETURN(reply, CallReference(request, "the build"));
  reference_prepared_ = Ran(reply);
  return reply;
}

absl::StatusOr<worker::Reply> WorkerDevice::Draw(uint64_t seed) {
  worker::Request request;
  {
    const auto charge = Charge(spent_.generating);
    request.set_generate(seed);
    HONE_RETURN_IF_ERROR(
        RequireSuccess(request, "generating the inputs", std::max(kChoreTimeout, timeout_))
            .status());
    WorkerBuffers buffers = TimersBuffers();
    HONE_RETURN_IF_ERROR(data_->LoadAnswers(buffers));
  }
  worker::Adopt& adopt = *request.mutable_adopt();
  adopt.mutable_tolerance_factors()->Assign(decoys_.factors().begin(), decoys_.factors().end());
  adopt.set_try_decoys(!decoys_.finished());
  if (!RunsReference()) {
    const auto charge = Charge(spent_.reference);
    return RequireSuccess(request, "preparing the checks");
  }
  adopt.set_id(kReferenceId);
  const auto launching = Charge(spent_.reference_launches);
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, CallReference(request, "the launch"));
  const bool is_slow = !source_ && absl::Nanoseconds(reply.run().time_ns()) > kSlowReference;
  if (!Ran(reply) || reference_repeats_ || is_slow) return reply;
  return RepeatReference(std::move(reply));
}

// Gives `first` if a second run, on other garbage, has the same output.
absl::StatusOr<worker::Reply> WorkerDevice::RepeatReference(worker::Reply first) {
  worker::Request request;
  request.mutable_check()->set_id(kReferenceId);
  request.mutable_check()->set_poison_round(1);
  HONE_ASSIGN_OR_RETURN(worker::Reply second, CallReference(request, "the launch"));
  reference_repeats_ = Ran(second);
  if (reference_repeats_) return first;
  if (second.status() != v1::TRIAL_STATUS_WRONG_RESULT) return second;
  const auto differing =
      std::ranges::find(study_.workload().buffers, second.run().vote().buffer(), &BufferSpec::name);
  const bool starts_as_garbage =
      differing != study_.workload().buffers.end() && differing->role == v1::BUFFER_ROLE_OUT;
  second.set_detail(absl::StrCat(
      "it does not repeat its own output: ",
      starts_as_garbage
          ? "it must write every element of each `out` buffer, and read none first; nor may "
          : "it may not read unwritten memory, nor may ",
      "its output vary from run to run, as with the order of atomics: ", second.detail()));
  return second;
}

}  // namespace hone
