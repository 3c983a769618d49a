#include "daemon/service/profiler.h"

#include "daemon/explain/measure.h"
#include "daemon/explain/present.h"

namespace hone {

absl::StatusOr<v1::GetProfileResponse> Profiler::GetProfile(
    const v1::GetProfileRequest& request, const std::function<bool()>& caller_left) {
  v1::GetProfileResponse response;
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const bool needs_device,
                        NeedsMeasuring(*study, request, results_, explanations_));
  if (needs_device) {
    // The job may outlive this call, and this object.
    const auto speedup = std::make_shared<std::optional<v1::Speedup>>();
    const Errand errand = [request, speedup, &results = results_, &explanations = explanations_](
                              const Study& at, Device& device, JobTag job) {
      HONE_ASSIGN_OR_RETURN(*speedup,
                            MeasureProfile(at, request, device, results, explanations, job));
      return absl::OkStatus();
    };
    HONE_ASSIGN_OR_RETURN(Ticket ticket, scheduler_.SubmitErrand(*study, errand));
    HONE_RETURN_IF_ERROR(ticket.AwaitEnd(caller_left));
    if (*speedup) *response.mutable_speedup_over_other() = **speedup;
  }
  HONE_RETURN_IF_ERROR(PresentProfile(*study, request, results_, explanations_, response));
  if (!needs_device && (!response.has_timings() || !response.has_execution_stats())) {
    response.add_notices(
        "what is absent was so when this was measured; `hone profile --refresh` tries again");
  }
  return response;
}

}  // namespace hone
