#include "daemon/pool/worker_device.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "daemon/log/log.h"
#include "daemon/pool/counter.h"
#include "daemon/status/status.h"
#include "daemon/workload/describe.h"
#include "daemon/workload/durations.h"

namespace hone {
namespace {

constexpr int64_t kReferenceId = 0;
constexpr size_t kMostPrepared = 300;  // More than a race holds.
constexpr size_t kUploadBytes = 8 << 20;

// A short --timeout is meant for candidates: the reference is plain, and may well be slower.
constexpr absl::Duration kLeastReferenceTimeout = absl::Seconds(10);
// A reference that takes longer is not run a second time to see that it repeats its output.
constexpr absl::Duration kSlowReference = absl::Milliseconds(500);
constexpr absl::Duration kChoreTimeout = absl::Seconds(60);
// A low estimate of the rate at which a worker restores, poisons and compares buffers.
constexpr double kChoreBytesPerSecond = 200e6;
// An energy sample lasts until the power has settled, and for a few runs however long they are.
constexpr absl::Duration kEnergyWindowGrace = absl::Seconds(8);
constexpr int kEnergyWindowRuns = 8;
// Ending a process disturbs a GPU more than letting its build finish.
constexpr absl::Duration kGpuBuildGrace = absl::Seconds(1);

// Adds the time until the end of the scope to `seconds`.
auto Charge(double& seconds) {
  return absl::Cleanup([&seconds, start = SteadyClock()] {
    seconds += absl::ToDoubleSeconds(SteadyClock() - start);
  });
}

bool IsCpu(const Study& study) { return study.device().type() == v1::DEVICE_TYPE_CPU; }
bool IsEndToEnd(const Study& study) { return study.objective() == v1::OBJECTIVE_END_TO_END; }

Outcome ToOutcome(const worker::Reply& reply) {
  Outcome outcome{reply.status(), reply.detail(), absl::Nanoseconds(reply.time_ns())};
  if (reply.has_throttled()) outcome.throttled = reply.throttled();
  if (reply.has_joules()) outcome.joules = reply.joules();
  outcome.accuracy = reply.accuracy();
  outcome.fingerprint.assign(reply.fingerprint().begin(), reply.fingerprint().end());
  return outcome;
}

int64_t ScratchBytes(const v1::Plan& plan) {
  int64_t total = 0;
  for (const v1::Buffer& scratch : plan.scratch()) total += scratch.size_bytes();
  return total;
}

}  // namespace

WorkerDevice::WorkerDevice(Crew& crew, const Study& study, absl::Duration timeout,
                           std::stop_token stop)
    : crew_(crew),
      study_(study),
      timeout_(timeout),
      stop_(std::move(stop)),
      epoch_(absl::Now() - SteadyClock()) {
  crew_.timer.tally().Clear();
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
  const worker::Reply& tally = crew_.timer.tally();
  v1::DeviceStats stats;
  *stats.mutable_total_kernel_time() = ToProto(absl::Nanoseconds(tally.kernel_ns()));
  *stats.mutable_memory_transfer_time() = ToProto(absl::Nanoseconds(tally.transfer_ns()));
  *stats.mutable_wall_time() = ToProto(SteadyClock() - start_);
  stats.set_kernel_launches(tally.launch_count());
  if (const std::optional<double> bytes = study_.bytes()) {
    stats.set_useful_bytes(*bytes * static_cast<double>(tally.run_count()));
    *stats.mutable_useful_bytes_time() = stats.total_kernel_time();
  }
  return stats;
}

absl::StatusOr<v1::DevicePeaks> WorkerDevice::Calibrate() {
  constexpr int64_t kMostBufferBytes = int64_t{5} << 30;
  crew_.timer.Stop();  // One that is left over may have died since.
  allocated_ = false;
  HONE_RETURN_IF_ERROR(crew_.timer.Start(stop_));
  std::optional<BuilderRoster::Pause> pause;
  if (IsCpu(study_)) pause.emplace(*crew_.settings.all_builders);
  worker::Request request;
  request.set_calibrate(true);
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        crew_.timer.Call(request, {.activity = "measuring the device's peaks",
                                                   .timeout = 2 * kChoreTimeout,
                                                   .buffer_bytes = kMostBufferBytes,
                                                   .stop = stop_}));
  if (reply.status() != v1::TRIAL_STATUS_OK) return absl::FailedPreconditionError(reply.detail());
  return reply.peaks();
}

// The spare ones keep the builders busy while the job's thread is with the timing worker.
int WorkerDevice::BuildSlots() const {
  return crew_.builders.size() + 1 + crew_.builders.size() / 3;
}

void WorkerDevice::StartBuild(const Candidate& candidate) {
  absl::StatusOr<v1::Plan> plan = study_.PlanOf(candidate);
  if (plan.ok()) plan = LongestBand(*std::move(plan));
  crew_.builders.Submit(candidate, std::move(plan), timeout_);
}

absl::StatusOr<std::optional<Build>> WorkerDevice::TakeBuild(absl::Duration wait) {
  if (stop_.stop_requested()) return absl::CancelledError("the job was cancelled");
  const auto charge = Charge(spent_.builders);
  HONE_ASSIGN_OR_RETURN(std::optional<Build> build, crew_.builders.Take(wait));
  if (build) spent_.builds += absl::ToDoubleSeconds(build->outcome.time);
  return build;
}

void WorkerDevice::AbandonBuilds() {
  crew_.builders.Abandon(IsCpu(study_) || stop_.stop_requested() ? absl::ZeroDuration()
                                                                 : kGpuBuildGrace);
}

CallLimits WorkerDevice::Limits(const char* activity, absl::Duration timeout) const {
  const int64_t bytes = study_.memory_bytes() + scratch_bytes_;
  return {activity, timeout, absl::Seconds(static_cast<double>(bytes) / kChoreBytesPerSecond),
          bytes * (IsEndToEnd(study_) ? kHostRunMemoryFactor : 1), stop_};
}

absl::Status WorkerDevice::Chore(const worker::Request& request, const char* activity,
                                 absl::Duration timeout) {
  HONE_ASSIGN_OR_RETURN(const worker::Reply reply,
                        crew_.timer.Call(request, Limits(activity, timeout)));
  if (reply.status() == v1::TRIAL_STATUS_OK) return absl::OkStatus();
  return absl::FailedPreconditionError(reply.detail());
}

absl::Status WorkerDevice::LoadInputs(uint64_t seed) {
  seed_ = seed;
  // A worker left over from an earlier job may have died since, and is then replaced.
  if (!allocated_ && crew_.timer.running()) Allocate().IgnoreError();
  if (!allocated_ || !crew_.timer.running()) HONE_RETURN_IF_ERROR(Allocate());
  HONE_RETURN_IF_ERROR(Generate());
  return RunReference();
}

absl::Status WorkerDevice::Generate() {
  const auto charge = Charge(spent_.generating);
  worker::Request request;
  request.set_generate(seed_);
  return Chore(request, "generating the inputs", std::max(kChoreTimeout, timeout_));
}

absl::Status WorkerDevice::Allocate() {
  const auto charge = Charge(spent_.allocating);
  prepared_.clear();
  HONE_RETURN_IF_ERROR(crew_.timer.Start(stop_));
  worker::Request request;
  worker::Allocate& allocate = *request.mutable_allocate();
  allocate.mutable_buffers()->Assign(study_.buffers().begin(), study_.buffers().end());
  allocate.mutable_sizes()->insert(study_.sizes().begin(), study_.sizes().end());
  allocate.set_warm_cache(study_.cache_mode() == v1::CACHE_MODE_WARM);
  allocate.set_objective(study_.objective());
  HONE_RETURN_IF_ERROR(Chore(request, "allocating the buffers", kChoreTimeout));
  for (int k = 0; k < allocate.buffers_size(); ++k) {
    const BufferSpec& spec = study_.workload().buffers[k];
    if (spec.file) HONE_RETURN_IF_ERROR(Upload(k, /*expected=*/false, spec.file->array.bytes));
    if (spec.expected)
      HONE_RETURN_IF_ERROR(Upload(k, /*expected=*/true, spec.expected->array.bytes));
  }
  allocated_ = true;
  return absl::OkStatus();
}

absl::Status WorkerDevice::Upload(int buffer, bool expected, const std::string& bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += kUploadBytes) {
    worker::Request request;
    worker::Upload& upload = *request.mutable_upload();
    upload.set_buffer(buffer);
    upload.set_expected(expected);
    upload.set_offset(static_cast<int64_t>(offset));
    upload.set_data(bytes.substr(offset, kUploadBytes));
    HONE_RETURN_IF_ERROR(Chore(request, "uploading the data", kChoreTimeout));
  }
  return absl::OkStatus();
}

absl::Status WorkerDevice::RunReference() {
  const auto charge = Charge(spent_.reference);
  worker::Request request;
  const std::optional<v1::Plan>& plan = study_.reference();
  if (!plan) {
    request.mutable_adopt();
    return Chore(request, "preparing the checks", kChoreTimeout);
  }
  scratch_bytes_ = std::max(scratch_bytes_, ScratchBytes(*plan));
  const absl::Duration timeout = std::max(timeout_, kLeastReferenceTimeout);
  const auto call = [&](const char* activity, const char* fault) -> absl::StatusOr<worker::Reply> {
    HONE_ASSIGN_OR_RETURN(worker::Reply reply,
                          crew_.timer.Call(request, Limits(activity, timeout)));
    if (reply.status() == v1::TRIAL_STATUS_OK) return reply;
    const bool stands_in = study_.reference_kind() == v1::REFERENCE_KIND_DEFAULT_CANDIDATE;
    return absl::FailedPreconditionError(absl::StrCat(
        stands_in ? "the default candidate, which serves as the reference, " : "the reference ",
        fault, " (", StatusText(reply.status()), "): ", reply.detail()));
  };
  request.mutable_prepare()->set_id(kReferenceId);
  *request.mutable_prepare()->mutable_plan() = *plan;
  HONE_RETURN_IF_ERROR(call("the build", "failed").status());
  const auto launching = Charge(spent_.reference_launches);
  request.mutable_adopt()->set_id(kReferenceId);
  HONE_ASSIGN_OR_RETURN(const worker::Reply adopted, call("the launch", "failed"));
  if (std::exchange(reference_verified_, true) ||
      absl::Nanoseconds(adopted.time_ns()) > kSlowReference) {
    return absl::OkStatus();
  }
  request.set_check(kReferenceId);
  return call("the launch",
              "does not repeat its own output: it must write every element of each `out` buffer, "
              "and read none first")
      .status();
}

absl::StatusOr<worker::Reply> WorkerDevice::Prepare(const Candidate& candidate) {
  const auto charge = Charge(spent_.programs);
  worker::Request request;
  if (prepared_.size() >= kMostPrepared) {
    const auto oldest = std::ranges::min_element(
        prepared_, {}, [](const auto& entry) { return entry.second.last_use; });
    request.set_release(oldest->second.id);
    prepared_.erase(oldest);
    HONE_RETURN_IF_ERROR(Chore(request, "freeing a program", kChoreTimeout));
  }
  worker::Prepare& prepare = *request.mutable_prepare();
  prepare.set_id(++uses_);
  HONE_ASSIGN_OR_RETURN(*prepare.mutable_plan(), study_.PlanOf(candidate));
  scratch_bytes_ = std::max(scratch_bytes_, std::min(ScratchBytes(prepare.plan()),
                                                     study_.device().global_memory_bytes()));
  // A builder has held this build to the job's timeout already.
  CallLimits limits = Limits("the build", std::max(timeout_, kChoreTimeout));
  limits.is_build = true;
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, crew_.timer.Call(request, limits));
  if (reply.status() == v1::TRIAL_STATUS_OK) {
    prepared_[candidate] = {.id = prepare.id(),
                            .launch_count = LongestBand(prepare.plan()).launches_size()};
  }
  return reply;
}

// A fault that may not be the candidate's own must repeat in a fresh process to count. Once a
// candidate has run well, its crashes are its own, so that one which seldom crashes cannot win.
absl::StatusOr<Outcome> WorkerDevice::Judge(const Candidate& candidate, bool is_check,
                                            absl::Duration timeout) {
  const bool follows_others = crew_.timer.running() && !prepared_.empty();
  const bool is_new = launched_.insert(candidate).second;
  HONE_ASSIGN_OR_RETURN(worker::Reply reply, Launch(candidate, is_check, timeout));
  if (reply.killed() || (reply.may_be_inherited() && is_new && follows_others)) {
    HONE_ASSIGN_OR_RETURN(reply, Launch(candidate, is_check, timeout));
  }
  return ToOutcome(reply);
}

absl::StatusOr<worker::Reply> WorkerDevice::Launch(const Candidate& candidate, bool is_check,
                                                   absl::Duration timeout) {
  if (!crew_.timer.running()) HONE_RETURN_IF_ERROR(LoadInputs(seed_));
  if (!prepared_.contains(candidate)) {
    HONE_ASSIGN_OR_RETURN(worker::Reply reply, Prepare(candidate));
    if (reply.status() != v1::TRIAL_STATUS_OK) return reply;
  }
  Prepared& prepared = prepared_[candidate];
  const bool warms_up = !is_check && prepared.last_use == 0;
  prepared.last_use = ++uses_;
  worker::Request request;
  is_check ? request.set_check(prepared.id) : request.set_time(prepared.id);
  CallLimits limits = Limits("a launch", timeout);
  limits.grace += timeout * (prepared.launch_count * (warms_up ? 2 : 1) - 1);
  if (!is_check && study_.objective() == v1::OBJECTIVE_ENERGY) {
    limits.grace += kEnergyWindowGrace + kEnergyWindowRuns * prepared.launch_count * timeout;
  }

  const auto charge = Charge(is_check ? spent_.checks : spent_.samples);
  // A sample from host to host needs the cores too, for its copies.
  std::optional<BuilderRoster::Pause> pause;
  if (IsCpu(study_) || (IsEndToEnd(study_) && !is_check))
    pause.emplace(*crew_.settings.all_builders);
  return crew_.timer.Call(request, limits);
}

absl::StatusOr<RaceOutcome> WorkerDevice::CheckRaces(const Candidate& candidate) {
  const auto charge = Charge(spent_.counter);
  return Counter(crew_.settings, study_, seed_, stop_).CheckRaces(candidate);
}

absl::StatusOr<v1::ExecutionStats> WorkerDevice::Count(const Candidate& candidate) {
  const auto charge = Charge(spent_.counter);
  return Counter(crew_.settings, study_, seed_, stop_).CountInBands(candidate);
}

absl::StatusOr<Outcome> WorkerDevice::Check(const Candidate& candidate, absl::Duration timeout) {
  return Judge(candidate, /*is_check=*/true, timeout);
}

absl::StatusOr<Outcome> WorkerDevice::Time(const Candidate& candidate, absl::Duration timeout) {
  return Judge(candidate, /*is_check=*/false, timeout);
}

}  // namespace hone
