#include "daemon/pool/worker_device.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/workload/describe.h"
#include "daemon/pool/race_checker.h"
#include "daemon/tuning/blame.h"

namespace hone {
namespace {

constexpr int kFewCrashes = 2;
constexpr int kFewBuilders = 2;
// Ending a process disturbs a GPU more than letting its build finish.
constexpr absl::Duration kGpuBuildGrace = absl::Seconds(1);

bool IsCpu(const Study& study) { return study.device().type() == v1::DEVICE_TYPE_CPU; }

absl::Status StagesError(const worker::Reply& reply) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the run from host to host failed (", StatusText(reply.status()), "): ", reply.detail()));
}

}  // namespace

WorkerDevice::WorkerDevice(DeviceWorkers& workers, const Study& study, absl::Duration timeout,
                           std::stop_token stop, std::unique_ptr<CheckData> data)
    : workers_(workers),
      study_(study),
      data_(data ? std::move(data) : std::make_unique<ManifestData>(study)),
      timeout_(timeout),
      stop_(std::move(stop)),
      epoch_(absl::Now() - SteadyClock()) {
  worker_.work().Clear();
}

WorkerDevice::WorkerDevice(WorkerDevice& parent, const Study& study)
    : workers_(parent.workers_),
      study_(study),
      data_(std::make_unique<ManifestData>(study)),
      timeout_(parent.timeout_),
      stop_(parent.stop_),
      epoch_(parent.epoch_),
      parent_(&parent) {}

std::unique_ptr<JobDevice> WorkerDevice::AtSizes(const Study& study) {
  return std::unique_ptr<JobDevice>(new WorkerDevice(*this, study));
}

WorkerDevice::~WorkerDevice() {
  if (parent_ != nullptr) {
    const auto run_count = static_cast<double>(worker_.work().run_count() - earlier_run_count_);
    parent_->extra_bytes_ +=
        run_count * (study_.bytes().value_or(0) - parent_->study_.bytes().value_or(0));
    return;
  }
  Log(Severity::kInfo, "job_time",
      {{"study", study_.key()},
       {"allocating_s", spent_.allocating},
       {"generating_s", spent_.generating},
       {"reference_s", spent_.reference},
       {"awaiting_builds_s", spent_.awaiting_builds},
       {"loading_programs_s", spent_.loading_programs},
       {"counter_s", spent_.simulating.load()},
       {"checks_s", spent_.checks},
       {"samples_s", spent_.samples}});
}

// On a GPU only launches take the device's time. On a CPU, generating the inputs does too, and the
// builds and other preparation each take one of its cores.
absl::Duration WorkerDevice::TimeTaken() const {
  const double launches = spent_.checks + spent_.samples;
  if (!IsCpu(study_)) return absl::Seconds(launches + spent_.reference_launches);
  const double one_core = spent_.allocating + spent_.loading_programs + spent_.builds +
                          spent_.reference - spent_.reference_launches + spent_.simulating;
  return absl::Seconds(launches + spent_.reference_launches + spent_.generating +
                       one_core / std::max(1, study_.device().compute_units()));
}

v1::DeviceStats WorkerDevice::Stats() const {
  const worker::DeviceWork& work = worker_.work();
  v1::DeviceStats stats;
  *stats.mutable_total_kernel_time() = ToProto(absl::Nanoseconds(work.kernel_ns()));
  *stats.mutable_memory_transfer_time() = ToProto(absl::Nanoseconds(work.transfer_ns()));
  *stats.mutable_wall_time() = ToProto(SteadyClock() - start_);
  stats.set_kernel_launches(work.launch_count());
  if (const std::optional<double> bytes = study_.bytes()) {
    stats.set_useful_bytes(*bytes * static_cast<double>(work.run_count()) + extra_bytes_);
    *stats.mutable_useful_bytes_time() = stats.total_kernel_time();
  }
  return stats;
}

absl::StatusOr<v1::DevicePeaks> WorkerDevice::Calibrate() {
  constexpr int64_t kMostBufferBytes = int64_t{5} << 30;
  worker_.Stop();  // A worker from an earlier job may have died since.
  loader_.ForgetAllocation();
  HONE_RETURN_IF_ERROR(worker_.Start(stop_));
  std::optional<BuilderRegistry::Pause> pause;
  if (IsCpu(study_)) pause.emplace(*workers_.settings.all_builders);
  worker::Request request;
  request.set_calibrate(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        worker_.Call(request, {.activity = "measuring the device's peaks",
                                               .timeout = 2 * kSetupTimeout,
                                               .buffer_bytes = kMostBufferBytes,
                                               .stop = stop_}));
  if (reply.status() != v1::TRIAL_STATUS_OK) return absl::FailedPreconditionError(reply.detail());
  return reply.peaks();
}

// The extra slots keep the builders busy while the job's thread waits for the timing worker.
int WorkerDevice::BuildSlots() const {
  return workers_.builders->size() + 1 + workers_.builders->size() / 3;
}

void WorkerDevice::StartBuild(const Candidate& candidate) {
  absl::StatusOr<v1::Plan> plan = study_.PlanOf(candidate);
  if (plan.ok()) plan = LongestBand(*std::move(plan));
  workers_.builders->Submit(candidate, std::move(plan), timeout_);
}

absl::StatusOr<std::optional<Build>> WorkerDevice::TakeBuild(absl::Duration wait) {
  if (stop_.stop_requested()) return absl::CancelledError("the job was cancelled");
  const auto timing = AddTimeOfScope(spent_.awaiting_builds);
  HONE_ASSIGN_OR_RETURN(std::optional<Build> build, workers_.builders->Take(wait));
  if (build) spent_.builds += absl::ToDoubleSeconds(build->outcome.time);
  return build;
}

void WorkerDevice::AbandonBuilds() {
  workers_.builders->Abandon(IsCpu(study_) || stop_.stop_requested() ? absl::ZeroDuration()
                                                                     : kGpuBuildGrace);
}

absl::StatusOr<Outcome> WorkerDevice::LoadInputs(uint64_t seed,
                                                 const std::optional<Candidate>& source) {
  // A new timing worker first builds its own kernels, which leaves a builder the time for the
  // reference. With few builders that would only delay the candidates, and a CPU's driver does most
  // of its compiling at the launch.
  if (!worker_.running() && !source && study_.reference() && !IsCpu(study_) &&
      workers_.builders->size() > kFewBuilders) {
    workers_.builders->BuildAhead(LongestBand(*study_.reference()), kSetupTimeout);
  }
  return loader_.LoadInputs(seed, source);
}

// Drivers compile at a kernel's first launch in a process, so an unexplained failure there counts
// only if it repeats. Later failures count at once, or a candidate that seldom crashes could win.
absl::StatusOr<Outcome> WorkerDevice::RunWithRetry(const Candidate& candidate,
                                                   std::optional<StartingMemory> check,
                                                   absl::Duration timeout) {
  const bool is_first = !loader_.HasPlan(candidate);
  // Each attempt costs a new worker, so a study in which candidates do crash gets fewer.
  const int most_attempts = crashed_count_ < kFewCrashes ? kMostAttempts : 2;
  for (int attempts = 1;; ++attempts) {
    HONE_ASSIGN_OR_RETURN(const worker::Reply reply, RunOnce(candidate, check, timeout));
    const bool is_doubtful =
        is_first && (reply.may_be_inherited() || IsUnexplained(reply.status(), reply.detail()));
    if ((reply.machines_fault() || (is_doubtful && attempts < most_attempts)) &&
        AwaitRetry(attempts, stop_)) {
      worker_.Stop();
      continue;
    }
    if (is_doubtful && !reply.machines_fault()) ++crashed_count_;
    return ToOutcome(reply);
  }
}

absl::StatusOr<worker::Reply> WorkerDevice::RunOnce(const Candidate& candidate,
                                                    std::optional<StartingMemory> check,
                                                    absl::Duration timeout) {
  const bool is_check = check.has_value();
  HONE_ASSIGN_OR_RETURN(std::optional<worker::Reply> rejection, loader_.LoadPlan(candidate));
  if (rejection) return *std::move(rejection);
  StudyLoader::LoadedPlan& plan = loader_.PlanOf(candidate);
  const bool warms_up = !is_check && plan.last_use == 0;
  loader_.NoteUse(plan);
  worker::Request request;
  is_check ? request.mutable_check()->set_id(plan.id) : request.set_time(plan.id);
  if (check == StartingMemory::kPoisoned)
    request.mutable_check()->set_poison_round(plan.poison_round++);
  CallLimits limits = loader_.Limits("a launch", timeout);
  limits.grace += timeout * (plan.launch_count * (warms_up ? 2 : 1) - 1);
  const ObjectiveRules& objective = RulesOf(study_.objective());
  if (!is_check) {
    const SamplingTime cost = objective.SampleCost();
    limits.grace += cost.most_extra + cost.most_extra_runs * plan.launch_count * timeout;
  }

  const auto timing = AddTimeOfScope(is_check ? spent_.checks : spent_.samples);
  std::optional<BuilderRegistry::Pause> pause;
  if (IsCpu(study_) || (objective.NeedsHostCores() && !is_check))
    pause.emplace(*workers_.settings.all_builders);
  return worker_.Call(request, limits);
}

absl::StatusOr<std::optional<worker::Inspection>> WorkerDevice::Inspect() {
  if (!worker_.running()) {
    HONE_RETURN_IF_ERROR(loader_.RequireInputs());
    return std::nullopt;
  }
  worker::Request request;
  request.set_inspect(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        worker_.Call(request, loader_.Limits("finding the errors", kSetupTimeout)));
  if (reply.status() != v1::TRIAL_STATUS_OK) return absl::FailedPreconditionError(reply.detail());
  return reply.inspection();
}

absl::StatusOr<RaceOutcome> WorkerDevice::CheckRaces(const Candidate& candidate) {
  const auto timing = AddTimeOfScope(spent_.simulating);
  if (auto outcome = early_race_checks_.Take(candidate)) return *std::move(outcome);
  return RaceChecker(MakeSimulator(), candidate).Run();
}

// The checks take the cores of the builders, which are idle by now. Data from files or from a
// caller is left to this thread, and so is a check on the device, which would disturb the samples.
void WorkerDevice::ExpectRaceChecks(const std::vector<Candidate>& candidates) {
  if (IsCpu(study_) || RulesOf(study_.objective()).NeedsHostCores() || study_.has_files() ||
      study_.workload().caller || MakeSimulator().uses_device()) {
    return;
  }
  const auto count = std::min<ptrdiff_t>(std::ssize(candidates), workers_.builders->size());
  early_race_checks_.RunOnly({candidates.begin(), candidates.begin() + count}, MakeSimulator());
}

absl::StatusOr<bool> WorkerDevice::PassesFullRaceCheck(const Candidate& candidate) {
  const auto timing = AddTimeOfScope(spent_.simulating);
  return RaceChecker(MakeSimulator(), candidate).PassesFullRaceCheck();
}

absl::StatusOr<v1::ExecutionStats> WorkerDevice::Count(const Candidate& candidate) {
  const auto timing = AddTimeOfScope(spent_.simulating);
  return MakeSimulator().CountInBands(candidate);
}

absl::StatusOr<Outcome> WorkerDevice::Check(const Candidate& candidate, absl::Duration timeout,
                                            StartingMemory memory) {
  HONE_ASSIGN_OR_RETURN(Outcome outcome, RunWithRetry(candidate, memory, timeout));
  if (!outcome.ok()) return outcome;
  WorkerBuffers buffers = loader_.Buffers();
  HONE_ASSIGN_OR_RETURN(const bool is_accepted, data_->AcceptsOutputs(buffers));
  if (!is_accepted) {
    return Outcome{v1::TRIAL_STATUS_WRONG_RESULT, "the function that compares rejects its output"};
  }
  if (!loader_.is_data_uninformative() || candidate == study_.default_candidate()) return outcome;
  return Outcome{
      v1::TRIAL_STATUS_UNCHECKABLE,
      "on this data a kernel that does nothing, or writes only zeros, passes too, so only "
      "the default candidate can win; record a launch that changes its outputs, or give "
      "an input a random fill"};
}

absl::StatusOr<Outcome> WorkerDevice::Time(const Candidate& candidate, absl::Duration timeout) {
  return RunWithRetry(candidate, std::nullopt, timeout);
}

absl::StatusOr<v1::StageTimings> WorkerDevice::TimeStages(const Candidate& candidate,
                                                          absl::Duration timeout) {
  // The worker repeats the run for a moment, and at least twice however long it takes.
  constexpr absl::Duration kStageRunsGrace = absl::Seconds(2);
  constexpr int kLeastStageRuns = 2;
  HONE_ASSIGN_OR_RETURN(const std::optional<worker::Reply> rejection, loader_.LoadPlan(candidate));
  if (rejection) return StagesError(*rejection);
  const StudyLoader::LoadedPlan& plan = loader_.PlanOf(candidate);
  worker::Request request;
  request.set_time_stages(plan.id);
  CallLimits limits = loader_.Limits("a launch", timeout);
  limits.grace += kStageRunsGrace + timeout * (kLeastStageRuns * plan.launch_count - 1);
  limits.buffer_bytes = kHostRunMemoryFactor * (study_.memory_bytes() + loader_.scratch_bytes());

  const auto timing = AddTimeOfScope(spent_.samples);
  const BuilderRegistry::Pause pause(*workers_.settings.all_builders);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply, worker_.Call(request, limits));
  if (reply.status() != v1::TRIAL_STATUS_OK) return StagesError(reply);
  return reply.stages();
}

}  // namespace hone
