#include "daemon/pool/worker_device.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/workload/describe.h"
#include "daemon/pool/counter.h"
#include "daemon/tuning/blame.h"

namespace hone {
namespace {

constexpr int kFewCrashes = 2;
constexpr size_t kMostPrepared = 300;  // More than enter an elimination.
// A low estimate of the rate at which a worker restores, poisons and compares buffers.
constexpr double kChoreBytesPerSecond = 200e6;
// Ending a process disturbs a GPU more than letting its build finish.
constexpr absl::Duration kGpuBuildGrace = absl::Seconds(1);

bool IsCpu(const Study& study) { return study.device().type() == v1::DEVICE_TYPE_CPU; }
bool RunsFromHost(const Study& study) {
  return RulesOf(study.objective()).Measure().quantity == Quantity::kHostTime;
}

}  // namespace

Outcome WorkerDevice::ToOutcome(const worker::Reply& reply) {
  const worker::Run& run = reply.run();
  Outcome outcome{reply.status(), reply.detail(), absl::Nanoseconds(run.time_ns())};
  if (run.has_throttled()) outcome.throttled = run.throttled();
  if (run.has_joules()) outcome.joules = run.joules();
  outcome.accuracy = run.accuracy();
  outcome.fingerprint.assign(run.fingerprint().begin(), run.fingerprint().end());
  outcome.vote = run.vote();
  outcome.machines_fault = reply.machines_fault();
  return outcome;
}

int64_t WorkerDevice::ScratchBytes(const v1::Plan& plan) {
  int64_t total = 0;
  for (const v1::Buffer& scratch : plan.scratch()) total += scratch.size_bytes();
  return total;
}

WorkerDevice::WorkerDevice(DeviceWorkers& workers, const Study& study, absl::Duration timeout,
                           std::stop_token stop, std::unique_ptr<CheckData> data)
    : workers_(workers),
      study_(study),
      data_(data ? std::move(data) : std::make_unique<ManifestData>(study.workload())),
      timeout_(timeout),
      stop_(std::move(stop)),
      epoch_(absl::Now() - SteadyClock()) {
  workers_.timer.work().Clear();
}

WorkerDevice::~WorkerDevice() {
  Log(Severity::kInfo, "job_time",
      {{"study", study_.key()},
       {"allocating_s", spent_.allocating},
       {"generating_s", spent_.generating},
       {"reference_s", spent_.reference},
       {"awaiting_builds_s", spent_.builders},
       {"loading_programs_s", spent_.programs},
       {"counter_s", spent_.counter},
       {"checks_s", spent_.checks},
       {"samples_s", spent_.samples}});
}

// A GPU is taken only while it runs launches. A CPU also does the chores, and lends each build a
// core.
absl::Duration WorkerDevice::TimeTaken() const {
  const double launches = spent_.checks + spent_.samples;
  if (!IsCpu(study_)) return absl::Seconds(launches + spent_.reference_launches);
  const double one_core = spent_.allocating + spent_.programs + spent_.builds + spent_.reference -
                          spent_.reference_launches + spent_.counter;
  return absl::Seconds(launches + spent_.reference_launches + spent_.generating +
                       one_core / std::max(1, study_.device().compute_units()));
}

v1::DeviceStats WorkerDevice::Stats() const {
  const worker::DeviceWork& work = workers_.timer.work();
  v1::DeviceStats stats;
  *stats.mutable_total_kernel_time() = ToProto(absl::Nanoseconds(work.kernel_ns()));
  *stats.mutable_memory_transfer_time() = ToProto(absl::Nanoseconds(work.transfer_ns()));
  *stats.mutable_wall_time() = ToProto(SteadyClock() - start_);
  stats.set_kernel_launches(work.launch_count());
  if (const std::optional<double> bytes = study_.bytes()) {
    stats.set_useful_bytes(*bytes * static_cast<double>(work.run_count()));
    *stats.mutable_useful_bytes_time() = stats.total_kernel_time();
  }
  return stats;
}

absl::StatusOr<v1::DevicePeaks> WorkerDevice::Calibrate() {
  constexpr int64_t kMostBufferBytes = int64_t{5} << 30;
  workers_.timer.Stop();  // One that is left over may have died since.
  allocated_ = false;
  HONE_RETURN_IF_ERROR(workers_.timer.Start(stop_));
  std::optional<BuilderRoster::Pause> pause;
  if (IsCpu(study_)) pause.emplace(*workers_.settings.all_builders);
  worker::Request request;
  request.set_calibrate(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        workers_.timer.Call(request, {.activity = "measuring the device's peaks",
                                                      .timeout = 2 * kChoreTimeout,
                                                      .buffer_bytes = kMostBufferBytes,
                                                      .stop = stop_}));
  if (reply.status() != v1::TRIAL_STATUS_OK) return absl::FailedPreconditionError(reply.detail());
  return reply.peaks();
}

// The spare ones keep the builders busy while the job's thread is with the timing worker.
int WorkerDevice::BuildSlots() const {
  return workers_.builders.size() + 1 + workers_.builders.size() / 3;
}

void WorkerDevice::StartBuild(const Candidate& candidate) {
  absl::StatusOr<v1::Plan> plan = study_.PlanOf(candidate);
  if (plan.ok()) plan = LongestBand(*std::move(plan));
  workers_.builders.Submit(candidate, std::move(plan), timeout_);
}

absl::StatusOr<std::optional<Build>> WorkerDevice::TakeBuild(absl::Duration wait) {
  if (stop_.stop_requested()) return absl::CancelledError("the job was cancelled");
  const auto charge = Charge(spent_.builders);
  HONE_ASSIGN_OR_RETURN(std::optional<Build> build, workers_.builders.Take(wait));
  if (build) spent_.builds += absl::ToDoubleSeconds(build->outcome.time);
  return build;
}

void WorkerDevice::AbandonBuilds() {
  workers_.builders.Abandon(IsCpu(study_) || stop_.stop_requested() ? absl::ZeroDuration()
                                                                    : kGpuBuildGrace);
}

CallLimits WorkerDevice::Limits(const char* activity, absl::Duration timeout) const {
  const int64_t bytes = study_.memory_bytes() + scratch_bytes_ + reference_scratch_bytes_;
  return {activity, timeout, absl::Seconds(static_cast<double>(bytes) / kChoreBytesPerSecond),
          bytes * (RunsFromHost(study_) ? kHostRunMemoryFactor : 1), stop_};
}

absl::StatusOr<worker::Reply> WorkerDevice::RequireSuccess(const worker::Request& request,
                                                           const char* activity,
                                                           absl::Duration timeout) {
  HONE_ASSIGN_OR_RETURN(worker::Reply reply,
                        workers_.timer.Call(request, Limits(activity, timeout)));
  if (reply.status() == v1::TRIAL_STATUS_OK) return reply;
  return absl::FailedPreconditionError(reply.detail());
}

absl::StatusOr<worker::Reply> WorkerDevice::Prepare(const Candidate& candidate) {
  const auto charge = Charge(spent_.programs);
  worker::Request request;
  if (prepared_.size() >= kMostPrepared) {
    const auto oldest = std::ranges::min_element(
        prepared_, {}, [](const auto& entry) { return entry.second.last_use; });
    request.set_release(oldest->second.id);
    prepared_.erase(oldest);
    HONE_RETURN_IF_ERROR(RequireSuccess(request, "freeing a program").status());
  }
  worker::Prepare& prepare = *request.mutable_prepare();
  prepare.set_id(++uses_);
  HONE_ASSIGN_OR_RETURN(*prepare.mutable_plan(), study_.PlanOf(candidate));
  // That is no passing shortage.
  if (!RunsFromHost(study_) && study_.memory_bytes() + ScratchBytes(prepare.plan()) >
                                   study_.device().global_memory_bytes()) {
    worker::Reply refusal;
    refusal.set_status(v1::TRIAL_STATUS_LAUNCH_FAILED);
    refusal.set_detail(absl::StrCat("its scratch buffers need ", ScratchBytes(prepare.plan()),
                                    " bytes, which the device cannot hold beside the others"));
    return refusal;
  }
  scratch_bytes_ = std::max(scratch_bytes_, std::min(ScratchBytes(prepare.plan()),
                                                     study_.device().global_memory_bytes()));
  // A builder has held this build to the job's timeout already.
  CallLimits limits = Limits("the build", std::max(timeout_, kChoreTimeout));
  limits.is_build = true;
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, workers_.timer.Call(request, limits));
  if (reply.status() == v1::TRIAL_STATUS_OK) {
    prepared_[candidate] = {.id = prepare.id(),
                            .launch_count = LongestBand(prepare.plan()).launches_size()};
  } else if (reply.status() == v1::TRIAL_STATUS_CRASHED &&
             !absl::StrContains(reply.detail(), kPassedMemoryCap)) {
    // The plan has been built before, and none of its kernels has run. Drivers abort when they
    // cannot allocate its scratch.
    reply.set_machines_fault(true);
  }
  return reply;
}

// Drivers compile at a kernel's first launch in a process, so an unexplained failure there must
// repeat. Later ones are the candidate's own, so that one which seldom crashes cannot win.
absl::StatusOr<Outcome> WorkerDevice::RunWithRetry(const Candidate& candidate,
                                                   std::optional<Memory> check,
                                                   absl::Duration timeout) {
  const bool is_first = !workers_.timer.running() || !prepared_.contains(candidate);
  // Each attempt costs a new worker, so a study in which candidates do crash gets fewer.
  const int most_attempts = crashed_count_ < kFewCrashes ? kMostAttempts : 2;
  for (int attempts = 1;; ++attempts) {
    HONE_ASSIGN_OR_RETURN(const worker::Reply reply, Launch(candidate, check, timeout));
    const bool is_doubtful =
        is_first && (reply.may_be_inherited() || IsUnexplained(reply.status(), reply.detail()));
    if ((reply.machines_fault() || (is_doubtful && attempts < most_attempts)) &&
        AwaitRetry(attempts, stop_)) {
      workers_.timer.Stop();
      continue;
    }
    if (is_doubtful && !reply.machines_fault()) ++crashed_count_;
    return ToOutcome(reply);
  }
}

absl::StatusOr<worker::Reply> WorkerDevice::Launch(const Candidate& candidate,
                                                   std::optional<Memory> check,
                                                   absl::Duration timeout) {
  const bool is_check = check.has_value();
  if (!workers_.timer.running()) HONE_RETURN_IF_ERROR(ReloadInputs());
  if (!prepared_.contains(candidate)) {
    HONE_ASSIGN_OR_RETURN(worker::Reply reply, Prepare(candidate));
    if (reply.status() != v1::TRIAL_STATUS_OK) return reply;
  }
  Prepared& prepared = prepared_[candidate];
  const bool warms_up = !is_check && prepared.last_use == 0;
  prepared.last_use = ++uses_;
  worker::Request request;
  is_check ? request.mutable_check()->set_id(prepared.id) : request.set_time(prepared.id);
  if (check == Memory::kPoisoned)
    request.mutable_check()->set_poison_round(prepared.poison_round++);
  CallLimits limits = Limits("a launch", timeout);
  limits.grace += timeout * (prepared.launch_count * (warms_up ? 2 : 1) - 1);
  const ObjectiveRules& objective = RulesOf(study_.objective());
  if (!is_check) {
    const SamplingTime cost = objective.SampleCost();
    limits.grace += cost.most_extra + cost.most_extra_runs * prepared.launch_count * timeout;
  }

  const auto charge = Charge(is_check ? spent_.checks : spent_.samples);
  std::optional<BuilderRoster::Pause> pause;
  if (IsCpu(study_) || (objective.NeedsHostCores() && !is_check))
    pause.emplace(*workers_.settings.all_builders);
  return workers_.timer.Call(request, limits);
}

absl::StatusOr<RaceOutcome> WorkerDevice::CheckRaces(const Candidate& candidate) {
  const auto charge = Charge(spent_.counter);
  return Counter(workers_.settings, study_, *data_, seed_, stop_).CheckRaces(candidate);
}

absl::StatusOr<bool> WorkerDevice::PassesFullRaceCheck(const Candidate& candidate) {
  const auto charge = Charge(spent_.counter);
  return Counter(workers_.settings, study_, *data_, seed_, stop_).PassesFullRaceCheck(candidate);
}

absl::StatusOr<v1::ExecutionStats> WorkerDevice::Count(const Candidate& candidate) {
  const auto charge = Charge(spent_.counter);
  return Counter(workers_.settings, study_, *data_, seed_, stop_).CountInBands(candidate);
}

absl::StatusOr<Outcome> WorkerDevice::Check(const Candidate& candidate, absl::Duration timeout,
                                            Memory memory) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, RunWithRetry(candidate, memory, timeout));
  if (!outcome.ok() || !decoys_.is_data_uninformative() ||
      candidate == study_.default_candidate()) {
    return outcome;
  }
  return Outcome{
      v1::TRIAL_STATUS_UNCHECKABLE,
      "on this data a kernel that does nothing, or writes only zeros, passes too, so only "
      "the default candidate can win; record a launch that changes its outputs, or give "
      "an input a random fill"};
}

absl::StatusOr<Outcome> WorkerDevice::Time(const Candidate& candidate, absl::Duration timeout) {
  return RunWithRetry(candidate, std::nullopt, timeout);
}

}  // namespace hone
