#include "daemon/pool/study_loader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/objective/objective.h"
#include "core/workload/planning/planner.h"
#include "daemon/tuning/blame.h"
#include "daemon/tuning/failures.h"

namespace hone {
namespace {

constexpr int64_t kReferenceId = 0;
constexpr size_t kMostPlans = 300;  // An elimination has fewer contenders than this.
// A low estimate of the rate at which a worker restores, poisons and compares buffers.
constexpr double kBufferBytesPerSecond = 200e6;

// A short --timeout is meant for candidates: the reference is plain, and may well be slower.
constexpr absl::Duration kLeastReferenceTimeout = absl::Seconds(10);
// A reference that takes longer is not run a second time to see that it repeats its output.
constexpr absl::Duration kSlowReference = absl::Milliseconds(500);

bool Succeeded(const worker::Reply& reply) { return reply.status() == v1::TRIAL_STATUS_OK; }

worker::Reply RefusedLaunch(absl::string_view detail) {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_LAUNCH_FAILED);
  reply.set_detail(std::string(detail));
  return reply;
}

bool RunsFromHost(const Study& study) {
  return RulesOf(study.objective()).Measure().quantity == Quantity::kHostTime;
}

// It includes the prepared buffers, as far as their sizes are known.
int64_t ScratchBytes(const v1::Plan& plan) {
  int64_t total = 0;
  for (const v1::Buffer& scratch : plan.scratch()) total += scratch.size_bytes();
  for (const v1::Buffer& prepared : plan.prepared()) total += prepared.size_bytes();
  return total;
}

// A guess at the prepared buffers whose sizes depend on a count.
int64_t CountedBytes(const v1::Plan& plan) {
  constexpr int kLikelyGrowth = 4;
  if (std::ranges::none_of(plan.prepared(), &v1::Buffer::has_first_extent)) return 0;
  int64_t total = 0;
  for (const v1::Buffer& buffer : plan.buffers())
    total += buffer.constant() ? buffer.size_bytes() : 0;
  return kLikelyGrowth * total;
}

}  // namespace

Outcome ToOutcome(const worker::Reply& reply) {
  const worker::Run& run = reply.run();
  Outcome outcome{reply.status(), reply.detail(), absl::Nanoseconds(run.time_ns())};
  if (run.has_throttled()) outcome.throttled = run.throttled();
  if (run.has_joules()) outcome.joules = run.joules();
  outcome.accuracy = run.accuracy();
  outcome.prepare_time = absl::Nanoseconds(run.prepare_ns());
  outcome.fingerprint.assign(run.fingerprint().begin(), run.fingerprint().end());
  outcome.vote = run.vote();
  outcome.machines_fault = reply.machines_fault();
  outcome.printed = reply.printed();
  return outcome;
}

CallLimits StudyLoader::Limits(const char* activity, absl::Duration timeout) const {
  const int64_t bytes = study_.memory_bytes() + scratch_bytes_ + reference_scratch_bytes_;
  return {activity, timeout, absl::Seconds(static_cast<double>(bytes) / kBufferBytesPerSecond),
          bytes * (RunsFromHost(study_) ? kHostRunMemoryFactor : 1), stop_};
}

absl::StatusOr<worker::Reply> StudyLoader::RequireSuccess(const worker::Request& request,
                                                          const char* activity,
                                                          absl::Duration timeout) {
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, worker_.Call(request, Limits(activity, timeout)));
  if (Succeeded(reply)) return reply;
  return absl::FailedPreconditionError(reply.detail());
}

absl::StatusOr<Outcome> StudyLoader::LoadInputs(uint64_t seed,
                                                const std::optional<Candidate>& source) {
  seed_ = seed;
  if (source != source_) allocated_ = reference_repeats_ = false;
  source_ = source;
  const absl::Duration start = SteadyClock();
  for (int attempts = 1;; ++attempts) {
    absl::StatusOr<Outcome> outcome = TryToLoadInputs();
    const bool is_doubtful =
        outcome.ok() ? IsUnexplained(outcome->status, outcome->detail) : !worker_.running();
    const bool is_worth_retrying = (!outcome.ok() && worker_.suffered_machines_fault()) ||
                                   (is_doubtful && SteadyClock() - start < kLeastReferenceTimeout);
    if (!is_worth_retrying || !AwaitRetry(attempts, stop_)) return outcome;
    worker_.Stop();
  }
}

absl::StatusOr<Outcome> StudyLoader::TryToLoadInputs() {
  // A worker left over from an earlier job may have died since, and is then replaced.
  if (!allocated_ && worker_.running()) Allocate().IgnoreError();
  if (!allocated_ || !worker_.running()) HONE_RETURN_IF_ERROR(Allocate());
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, LoadReference());

  // The decoy test may take several draws. The last draw must use the seed that was asked for.
  const bool compares_draws = !decoys_.finished() && decoys_.needs_two_draws();
  uint64_t draw = compares_draws ? 0 : 1;
  for (bool is_last = false; Succeeded(reply) && !is_last; ++draw) {
    const bool is_asked_for = draw == 1 || decoys_.finished();
    HONE_ASSIGN_OR_RETURN(reply,
                          compares_draws && draw == 1
                              ? DrawInputsOneByOne()
                              : DrawInputs(is_asked_for ? seed_ : expr::RandomBits(seed_, draw)));
    if (Succeeded(reply) && !decoys_.finished()) HONE_RETURN_IF_ERROR(decoys_.Observe(reply.run()));
    is_last = is_asked_for && decoys_.finished();
  }
  return ToOutcome(reply);
}

absl::Status StudyLoader::StartWorker() {
  HONE_RETURN_IF_ERROR(worker_.Start(stop_));
  for (const worker::BufferSetup& setup : study_.buffers()) {
    if (setup.buffer().role() == v1::BUFFER_ROLE_IN) continue;
    worker::Request request;
    request.set_warm_up(setup.buffer().type());
    HONE_RETURN_IF_ERROR(RequireSuccess(request, "preparing the checks").status());
  }
  return absl::OkStatus();
}

absl::Status StudyLoader::Allocate() {
  const auto timing = AddTimeOfScope(spent_.allocating);
  plans_.clear();
  reference_loaded_ = false;
  if (!worker_.running()) HONE_RETURN_IF_ERROR(StartWorker());
  worker::Request request;
  worker::Allocate& allocate = *request.mutable_allocate();
  allocate.mutable_buffers()->Assign(study_.buffers().begin(), study_.buffers().end());
  for (const auto& scalar : study_.ScalarsIn(data_.dataset())) *allocate.add_scalars() = scalar;
  allocate.mutable_sizes()->insert(study_.sizes().begin(), study_.sizes().end());
  allocate.set_warm_cache(study_.cache_mode() == v1::CACHE_MODE_WARM);
  allocate.set_objective(study_.objective());
  HONE_RETURN_IF_ERROR(RequireSuccess(request, "allocating the buffers").status());
  WorkerBuffers buffers = Buffers();
  HONE_RETURN_IF_ERROR(data_.LoadFixed(buffers));
  allocated_ = true;
  return absl::OkStatus();
}

WorkerBuffers StudyLoader::Buffers() {
  return {[this](const worker::Request& request) {
            return RequireSuccess(request, "copying the data");
          },
          /*takes_answers=*/true};
}

absl::StatusOr<worker::Reply> StudyLoader::CallReference(const worker::Request& request,
                                                         const char* activity) {
  const auto timing = AddTimeOfScope(spent_.reference);
  CallLimits limits = Limits(activity, std::max(timeout_, kLeastReferenceTimeout));
  limits.is_build = request.has_load();
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, worker_.Call(request, limits));
  if (reply.machines_fault()) {
    return absl::FailedPreconditionError("the machine keeps the reference from running: " +
                                         reply.detail());
  }
  return reply;
}

absl::StatusOr<worker::Reply> StudyLoader::LoadReference() {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  if (!study_.reference() || reference_loaded_) return reply;
  worker::Request request;
  worker::Load& load = *request.mutable_load();
  load.set_id(kReferenceId);
  const absl::StatusOr<v1::Plan> plan =
      source_ ? study_.ReferencePlanOf(*source_) : *study_.reference();
  if (!plan.ok()) return RefusedLaunch(plan.status().message());
  *load.mutable_plan() = *plan;
  reference_scratch_bytes_ = std::min(ScratchBytes(*plan), study_.device().global_memory_bytes());
  scratch_bytes_ = std::max(scratch_bytes_, reference_scratch_bytes_);
  HONE_ASSIGN_OR_RETURN(reply, CallReference(request, "the build"));
  reference_loaded_ = Succeeded(reply);
  return reply;
}

absl::StatusOr<worker::Reply> StudyLoader::DrawInputs(uint64_t seed,
                                                      std::optional<int> only_buffer) {
  worker::Request request;
  {
    const auto timing = AddTimeOfScope(spent_.generating);
    request.mutable_generate()->set_seed(seed);
    if (only_buffer) request.mutable_generate()->set_only_buffer(*only_buffer);
    HONE_RETURN_IF_ERROR(
        RequireSuccess(request, "generating the inputs", std::max(kSetupTimeout, timeout_))
            .status());
    WorkerBuffers buffers = Buffers();
    HONE_RETURN_IF_ERROR(data_.LoadDraw(buffers, seed));
  }
  worker::RunReference& run_reference = *request.mutable_run_reference();
  run_reference.mutable_tolerance_factors()->Assign(decoys_.factors().begin(),
                                                    decoys_.factors().end());
  run_reference.set_try_decoys(!decoys_.finished());
  if (!study_.reference()) {
    const auto timing = AddTimeOfScope(spent_.reference);
    return RequireSuccess(request, "preparing the checks");
  }
  run_reference.set_id(kReferenceId);
  const auto launching = AddTimeOfScope(spent_.reference_launches);
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, CallReference(request, "the launch"));
  const bool is_slow = !source_ && absl::Nanoseconds(reply.run().time_ns()) > kSlowReference;
  if (!Succeeded(reply) || reference_repeats_ || is_slow) return reply;
  return RepeatReference(std::move(reply));
}

absl::StatusOr<worker::Reply> StudyLoader::DrawInputsOneByOne() {
  const std::vector<int> inputs = study_.RandomBuffers();
  worker::Reply reply;
  for (const int input : inputs) {
    HONE_ASSIGN_OR_RETURN(reply, DrawInputs(seed_, input));
    if (!Succeeded(reply)) return reply;
    decoys_.ObserveChangeOf(input, reply.run());
  }
  return inputs.empty() || !study_.scalars().empty() ? DrawInputs(seed_) : reply;
}

// Runs the reference again, with other garbage in its outputs. Returns `first` if the output is the
// same, and else the failure.
absl::StatusOr<worker::Reply> StudyLoader::RepeatReference(worker::Reply first) {
  worker::Request request;
  request.mutable_check()->set_id(kReferenceId);
  request.mutable_check()->set_poison_round(1);
  HONE_ASSIGN_OR_RETURN(worker::Reply second, CallReference(request, "the launch"));
  reference_repeats_ = Succeeded(second);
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
          : "it may not read unwritten memory; nor may ",
      "it read past the end of an input that is too small for it; nor may its output vary from "
      "run to run, as with the order of atomics: ",
      second.detail()));
  return second;
}

absl::Status StudyLoader::RequireInputs() {
  if (allocated_ && worker_.running()) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(const Outcome outcome, LoadInputs(seed_, source_));
  return outcome.ok() ? absl::OkStatus() : ReferenceError(study_, outcome.status, outcome.detail);
}

absl::StatusOr<std::optional<worker::Reply>> StudyLoader::LoadPlan(const Candidate& candidate) {
  HONE_RETURN_IF_ERROR(RequireInputs());
  if (plans_.contains(candidate)) return std::nullopt;
  const auto timing = AddTimeOfScope(spent_.loading_programs);
  worker::Request request;
  if (plans_.size() >= kMostPlans) {
    const auto oldest = std::ranges::min_element(
        plans_, {}, [](const auto& entry) { return entry.second.last_use; });
    request.set_release(oldest->second.id);
    plans_.erase(oldest);
    HONE_RETURN_IF_ERROR(RequireSuccess(request, "freeing a program").status());
  }
  worker::Load& load = *request.mutable_load();
  load.set_id(++use_count_);
  HONE_ASSIGN_OR_RETURN(*load.mutable_plan(), study_.PlanOf(candidate));
  const int64_t scratch_bytes = ScratchBytes(load.plan());
  const int64_t device_bytes = study_.device().global_memory_bytes();
  // Scratch that can never fit is the candidate's fault, unlike a passing shortage of memory.
  if (!RunsFromHost(study_) && study_.memory_bytes() + scratch_bytes > device_bytes) {
    return RefusedLaunch(absl::StrCat("its scratch buffers need ", scratch_bytes,
                                      " bytes, which the device cannot hold beside the others"));
  }
  scratch_bytes_ =
      std::max(scratch_bytes_, std::min(scratch_bytes + CountedBytes(load.plan()), device_bytes));
  // A builder has held this build to the job's timeout already.
  CallLimits limits = Limits("the build", std::max(timeout_, kSetupTimeout));
  limits.is_build = true;
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, worker_.Call(request, limits));
  if (Succeeded(reply)) {
    plans_[candidate] = {.id = load.id(),
                         .launch_count = WrittenLaunchCount(LongestBand(load.plan()))};
    return std::nullopt;
  }
  // The plan has been built before, and none of its kernels has run, so a crash is not the
  // candidate's fault. Drivers abort when they cannot allocate a plan's scratch.
  if (reply.status() == v1::TRIAL_STATUS_CRASHED &&
      !absl::StrContains(reply.detail(), kPassedMemoryCap)) {
    reply.set_machines_fault(true);
  }
  return reply;
}

}  // namespace hone
