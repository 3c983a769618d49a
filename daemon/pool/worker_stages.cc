// WorkerDevice's timing of a run from the host's memory to the host's memory.

#include "core/base/status.h"
#include "core/workload/describe.h"
#include "daemon/pool/worker_device.h"

namespace hone {
namespace {

// The worker repeats the run for a moment, and twice however long it is.
constexpr absl::Duration kStageRunsGrace = absl::Seconds(2);
constexpr int kLeastStageRuns = 2;

absl::Status StagesError(const worker::Reply& reply) {
  return absl::FailedPreconditionError(absl::StrCat(
      "the run from host to host failed (", StatusText(reply.status()), "): ", reply.detail()));
}

}  // namespace

absl::StatusOr<v1::StageTimings> WorkerDevice::TimeStages(const Candidate& candidate,
                                                          absl::Duration timeout) {
  if (!allocated_ || !workers_.timer.running()) HONE_RETURN_IF_ERROR(ReloadInputs());
  if (!prepared_.contains(candidate)) {
    HONE_ASSIGN_OR_RETURN(const worker::Reply reply, Prepare(candidate));
    if (reply.status() != v1::TRIAL_STATUS_OK) return StagesError(reply);
  }
  const Prepared& prepared = prepared_[candidate];
  worker::Request request;
  request.set_time_stages(prepared.id);
  CallLimits limits = Limits("a launch", timeout);
  limits.grace += kStageRunsGrace + timeout * (kLeastStageRuns * prepared.launch_count - 1);
  limits.buffer_bytes = kHostRunMemoryFactor * (study_.memory_bytes() + scratch_bytes_);

  const absl::Duration start = SteadyClock();
  const BuilderRoster::Pause pause(*workers_.settings.all_builders);
  const absl::StatusOr<worker::Reply> reply = workers_.timer.Call(request, limits);
  spent_.samples += absl::ToDoubleSeconds(SteadyClock() - start);
  HONE_RETURN_IF_ERROR(reply.status());
  if (reply->status() != v1::TRIAL_STATUS_OK) return StagesError(*reply);
  return reply->stages();
}

}  // namespace hone
