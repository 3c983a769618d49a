#include "daemon/pool/simulator.h"

#include <unistd.h>

#include "core/base/status.h"
#include "core/objective/objective.h"
#include "core/workload/counts.h"
#include "core/workload/describe.h"
#include "daemon/pool/sanitizer.h"

namespace hone {
namespace {

// hone-counter keeps to its budget by itself. The timeout only catches a hang, so it leaves room
// for the build and for a busy machine.
constexpr absl::Duration kCounterGrace = absl::Seconds(10);
constexpr int kBudgetsInTimeout = 10;

// Oclgrind takes its settings from the environment, so the user's own must not reach it. With
// OCLGRIND_QUICK it lists only two of a launch's work-groups; hone-counter chooses its own anyway.
std::vector<std::string> CounterEnvironment(std::vector<std::string> environment) {
  std::erase_if(environment, [](const std::string& each) { return each.starts_with("OCLGRIND_"); });
  environment.insert(environment.end(), {"OCLGRIND_QUICK=1", "OCLGRIND_MAX_ERRORS=0"});
  return environment;
}

absl::StatusOr<worker::Reply> SimulateIn(Worker& process, const Simulator& simulator,
                                         const SizedPlan& sized, worker::Simulate::Mode mode,
                                         absl::Duration budget) {
  HONE_RETURN_IF_ERROR(At("hone-counter does not start", process.Start(simulator.stop)));
  CallLimits limits{.activity = "Oclgrind",
                    .timeout = kCounterGrace + kBudgetsInTimeout * budget,
                    .stop = simulator.stop};
  const auto call = [&](const worker::Request& request) -> absl::StatusOr<worker::Reply> {
    limits.buffer_bytes += std::ssize(request.upload().data());
    HONE_ASSIGN_OR_RETURN(worker::Reply reply, process.Call(request, limits));
    if (process.running()) return reply;
    // A worker's message may end with advice on --timeout, which does not apply here.
    return absl::AbortedError(FirstLine(reply.detail().substr(0, reply.detail().find("; --"))));
  };
  HONE_RETURN_IF_ERROR(simulator.LoadData(sized, call));
  worker::Request request;
  worker::Simulate& simulate = *request.mutable_simulate();
  *simulate.mutable_plan() = sized.plan;
  simulate.set_seed(simulator.seed);
  simulate.set_mode(mode);
  simulate.set_budget_ns(absl::ToInt64Nanoseconds(budget));
  return call(request);
}

}  // namespace

absl::Status Simulator::CheckInstalled() const {
  if (uses_device()) {
    if (!settings.sanitizer_program.empty()) return absl::OkStatus();
    return absl::UnimplementedError("compute-sanitizer, of the CUDA toolkit, is not installed");
  }
  if (access(settings.counter_program.c_str(), X_OK) == 0) return absl::OkStatus();
  return absl::UnimplementedError(
      "hone-counter, which needs Oclgrind, is not installed beside honed");
}

absl::Status Simulator::LoadData(
    const SizedPlan& sized,
    const std::function<absl::StatusOr<worker::Reply>(const worker::Request&)>& call) const {
  worker::Request request;
  request.mutable_allocate()->mutable_buffers()->Assign(sized.buffers.begin(), sized.buffers.end());
  request.mutable_allocate()->mutable_sizes()->insert(sized.sizes.begin(), sized.sizes.end());
  for (const auto& scalar : study.ScalarsIn(data.dataset()))
    *request.mutable_allocate()->add_scalars() = scalar;
  HONE_RETURN_IF_ERROR(call(request).status());
  WorkerBuffers buffers(call, /*takes_answers=*/false);
  return sized.uses_files ? data.LoadFixed(buffers) : absl::OkStatus();
}

absl::StatusOr<worker::Reply> Simulator::Run(const SizedPlan& sized, worker::Simulate::Mode mode,
                                             absl::Duration budget) const {
  if (uses_device()) {
    return sanitized_workers->WithNewWorker(
        [&](Worker& process) { return RunSanitized(process, *this, sized, budget); });
  }
  for (int attempts = 1;; ++attempts) {
    Worker process({settings.counter_program, CounterEnvironment(settings.environment),
                    settings.memory_cap_bytes},
                   sized.device);
    absl::StatusOr<worker::Reply> reply = SimulateIn(process, *this, sized, mode, budget);
    if (!process.suffered_machines_fault()) return reply;
    if (!AwaitRetry(attempts, stop)) {
      if (stop.stop_requested()) return absl::CancelledError("the job was cancelled");
      return absl::FailedPreconditionError(
          absl::StrCat("the machine keeps hone-counter from running: ", reply.status().message()));
    }
  }
}

absl::StatusOr<v1::ExecutionStats> Simulator::Count(const SizedPlan& sized,
                                                    absl::Duration budget) const {
  if (uses_device()) {
    return absl::UnimplementedError(
        absl::StrCat("Oclgrind does not run ", LanguageOf(study.workload().language).title));
  }
  HONE_RETURN_IF_ERROR(CheckInstalled());
  const absl::StatusOr<worker::Reply> reply = Run(sized, worker::Simulate::MODE_COUNT, budget);
  if (EndsTheJob(reply.status())) return reply.status();
  if (!reply.ok()) return absl::UnimplementedError(reply.status().message());
  if (reply->simulated().finished()) return reply->simulated().stats();
  return absl::UnimplementedError("even one work-group takes Oclgrind too long; try smaller sizes");
}

absl::StatusOr<v1::ExecutionStats> Simulator::CountInBands(const Candidate& candidate) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study, candidate));
  if (!IsBanded(parts)) return Count(parts[0].sized);
  if (study.has_files()) {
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

}  // namespace hone
