#include "daemon/pool/counter.h"

#include <unistd.h>

#include <functional>

#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/workload/counts.h"
#include "core/workload/describe.h"

namespace hone {
namespace {

// The counter keeps to its budget by itself. This is for its build, a busy machine and a hang.
constexpr absl::Duration kCounterGrace = absl::Seconds(10);
constexpr int kBudgetsInTimeout = 10;

// Oclgrind takes its settings from the environment, so the user's own must not reach it. It lists
// only two of a launch's work-groups when "quick", and the counter chooses its own anyway.
std::vector<std::string> CounterEnvironment(std::vector<std::string> environment) {
  std::erase_if(environment, [](const std::string& each) { return each.starts_with("OCLGRIND_"); });
  environment.insert(environment.end(), {"OCLGRIND_QUICK=1", "OCLGRIND_MAX_ERRORS=0"});
  return environment;
}

}  // namespace

absl::Status Counter::Installed() const {
  if (access(settings_.counter_program.c_str(), X_OK) == 0) return absl::OkStatus();
  return absl::UnimplementedError(
      "hone-counter, which needs Oclgrind, is not installed beside honed");
}

absl::StatusOr<worker::Reply> Counter::Run(const SizedPlan& sized, worker::Simulate::Mode mode,
                                           absl::Duration budget) const {
  for (int attempts = 1;; ++attempts) {
    Worker process({settings_.counter_program, CounterEnvironment(settings_.environment),
                    settings_.memory_cap_bytes},
                   sized.device);
    absl::StatusOr<worker::Reply> reply = RunIn(process, sized, mode, budget);
    if (!process.suffered_machines_fault()) return reply;
    if (!AwaitRetry(attempts, stop_)) {
      if (stop_.stop_requested()) return absl::CancelledError("the job was cancelled");
      return absl::FailedPreconditionError(
          absl::StrCat("the machine keeps hone-counter from running: ", reply.status().message()));
    }
  }
}

absl::StatusOr<worker::Reply> Counter::RunIn(Worker& process, const SizedPlan& sized,
                                             worker::Simulate::Mode mode,
                                             absl::Duration budget) const {
  HONE_RETURN_IF_ERROR(At("hone-counter does not start", process.Start(stop_)));
  CallLimits limits{
      .activity = "Oclgrind", .timeout = kCounterGrace + kBudgetsInTimeout * budget, .stop = stop_};
  const auto call = [&](const worker::Request& request) -> absl::StatusOr<worker::Reply> {
    limits.buffer_bytes += std::ssize(request.upload().data());
    HONE_ASSIGN_OR_RETURN(worker::Reply reply, process.Call(request, limits));
    if (process.running()) return reply;
    // The way out that a worker's message ends with does not apply here.
    return absl::AbortedError(FirstLine(reply.detail().substr(0, reply.detail().find("; --"))));
  };
  worker::Request request;
  request.mutable_allocate()->mutable_buffers()->Assign(sized.buffers.begin(), sized.buffers.end());
  request.mutable_allocate()->mutable_sizes()->insert(sized.sizes.begin(), sized.sizes.end());
  HONE_RETURN_IF_ERROR(call(request).status());
  WorkerBuffers buffers(call, /*takes_answers=*/false);
  HONE_RETURN_IF_ERROR(data_.LoadFixed(buffers));

  worker::Simulate& simulate = *request.mutable_simulate();
  *simulate.mutable_plan() = sized.plan;
  simulate.set_seed(seed_);
  simulate.set_mode(mode);
  simulate.set_budget_ns(absl::ToInt64Nanoseconds(budget));
  return call(request);
}

absl::StatusOr<v1::ExecutionStats> Counter::Count(const SizedPlan& sized,
                                                  absl::Duration budget) const {
  HONE_RETURN_IF_ERROR(Installed());
  const absl::StatusOr<worker::Reply> reply = Run(sized, worker::Simulate::MODE_COUNT, budget);
  if (EndsTheJob(reply.status())) return reply.status();
  if (!reply.ok()) return absl::UnimplementedError(reply.status().message());
  if (reply->simulated().finished()) return reply->simulated().stats();
  return absl::UnimplementedError("even one work-group takes Oclgrind too long; try smaller sizes");
}

absl::StatusOr<v1::ExecutionStats> Counter::CountInBands(const Candidate& candidate) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate));
  if (!IsBanded(parts)) return Count(parts[0].sized);
  if (HasFiles(study_)) {
    return absl::UnimplementedError(
        absl::StrCat("bands of data from files are not counted; profile the `",
                     RulesOf(kDefaultObjective).Describe().name, "` objective instead"));
  }
  v1::ExecutionStats total;
  for (const RepeatedPlan& part : parts) {
    HONE_ASSIGN_OR_RETURN(const v1::ExecutionStats counts, Count(part.sized));
    for (int band = 0; band < part.times; ++band) AddCounts(counts, total);
  }
  return total;
}

RaceCheck Counter::CheckOf(const Candidate& candidate, absl::Duration budget) const {
  return {study_, candidate, std::bind_front(&Counter::Run, this), budget};
}

absl::StatusOr<RaceOutcome> Counter::CheckRaces(const Candidate& candidate,
                                                absl::Duration budget) const {
  if (!settings_.checks_races) {
    return Unchecked(v1::RACE_CHECK_RESULT_SKIPPED, "it is turned off, by honed --race-check");
  }
  if (const absl::Status installed = Installed(); !installed.ok()) {
    return Unchecked(v1::RACE_CHECK_RESULT_SKIPPED, installed.message());
  }
  return CheckOf(candidate, budget).Run();
}

absl::StatusOr<bool> Counter::PassesFullRaceCheck(const Candidate& candidate,
                                                  absl::Duration budget) const {
  if (!Installed().ok()) return false;
  return CheckOf(candidate, budget).PassesFullRaceCheck();
}

}  // namespace hone
