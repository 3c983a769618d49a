#include "daemon/pool/sanitizer.h"

#include "absl/time/clock.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/pool/sanitizer_report.h"

namespace hone {
namespace {

constexpr absl::Duration kReadyingTimeout = absl::Minutes(1);
// For loading the plan, in which the tool rewrites its kernels.
constexpr absl::Duration kLoadGrace = absl::Seconds(1);
constexpr absl::Duration kReportTimeout = absl::Seconds(10);
constexpr absl::Duration kReportInterval = absl::Milliseconds(10);

// The worker ends after its run, and the tool then sums up.
absl::StatusOr<SanitizerReport> AwaitReport(Worker& process, std::string printed,
                                            const std::stop_token& stop) {
  const absl::Duration deadline = SteadyClock() + kReportTimeout;
  while (!stop.stop_requested()) {
    printed += process.TakeOutput();
    SanitizerReport report = ReadSanitizerReport(printed);
    if (!report.failure.empty())
      return absl::AbortedError("compute-sanitizer failed: " + report.failure);
    if (report.has_ended) return report;
    if (SteadyClock() > deadline) return absl::AbortedError("compute-sanitizer gave no report");
    absl::SleepFor(kReportInterval);
  }
  return absl::CancelledError("the job was cancelled");
}

}  // namespace

absl::StatusOr<worker::Reply> RunSanitized(Worker& process, const Simulator& simulator,
                                           const SizedPlan& sized, absl::Duration budget) {
  if (absl::Status started = process.Start(simulator.stop); !started.ok()) {
    if (absl::IsCancelled(started)) return started;
    return absl::AbortedError(absl::StrCat("compute-sanitizer does not start: ",
                                           FirstLine(std::string(started.message()))));
  }
  CallLimits limits{
      .activity = "compute-sanitizer", .timeout = kReadyingTimeout, .stop = simulator.stop};
  std::string printed;
  bool has_timed_out = false;
  const auto call = [&](const worker::Request& request) -> absl::StatusOr<worker::Reply> {
    absl::StatusOr<worker::Reply> reply = process.Call(request, limits);
    if (absl::IsCancelled(reply.status())) return reply;
    if (!reply.ok()) return absl::AbortedError(reply.status().message());
    printed += reply->printed();
    has_timed_out = reply->status() == v1::TRIAL_STATUS_TIMED_OUT;
    if (reply->status() == v1::TRIAL_STATUS_OK) return reply;
    const std::string detail =
        absl::StrCat("under compute-sanitizer, ", FirstLine(reply->detail()));
    return reply->machines_fault() ? absl::AbortedError(detail) : absl::UnimplementedError(detail);
  };
  HONE_RETURN_IF_ERROR(simulator.LoadData(sized, call));
  worker::Request request;
  request.mutable_generate()->set_seed(simulator.seed);
  HONE_RETURN_IF_ERROR(call(request).status());
  v1::Plan plan = sized.plan;
  plan.mutable_build_options()->append(" -lineinfo");
  *request.mutable_build() = plan;  // The run then finds it in the cache.
  HONE_RETURN_IF_ERROR(call(request).status());

  *request.mutable_simulate()->mutable_plan() = std::move(plan);
  limits.timeout = budget + kLoadGrace;
  absl::StatusOr<worker::Reply> reply = call(request);
  if (has_timed_out) return worker::Reply();
  if (!reply.ok()) return reply;
  HONE_ASSIGN_OR_RETURN(const SanitizerReport report,
                        AwaitReport(process, printed, simulator.stop));
  if (!report.race.empty()) {
    reply->clear_simulated();
    reply->set_status(v1::TRIAL_STATUS_DATA_RACE);
    reply->set_detail(report.race);
  }
  return reply;
}

}  // namespace hone
