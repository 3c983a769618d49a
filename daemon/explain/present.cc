#include "daemon/explain/present.h"

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/objective/objective.h"
#include "daemon/explain/findings.h"
#include "daemon/explain/roofline.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/live.h"

namespace hone {
namespace {

absl::StatusOr<v1::RooflinePoint> RooflineOf(const Study& study,
                                             const std::optional<v1::DevicePeaks>& peaks,
                                             const v1::GetProfileResponse& response) {
  if (!peaks) return absl::UnimplementedError("the device's peaks have not been measured");
  absl::Duration kernel_time = FromProto(response.best().profile().median_time());
  // A run from the host's memory is mostly transfers.
  if (RulesOf(study.objective()).Measure().quantity == Quantity::kHostTime) {
    if (!response.timings().has_kernel_ms()) {
      return absl::UnimplementedError("the kernels' share of the run is unknown");
    }
    kernel_time = absl::Milliseconds(response.timings().kernel_ms());
  }
  return PlaceOnRoofline(kernel_time, {study.flops(), study.bytes()},
                         response.has_execution_stats() ? &response.execution_stats() : nullptr,
                         PrecisionOf(response.best().plan()), *peaks);
}

// Where the manifest states no cost, this works out the profile's rates from the execution counts.
void FillRates(v1::GetProfileResponse& response) {
  if (!response.has_execution_stats() || !response.best().has_profile()) return;
  const v1::ExecutionStats& counts = response.execution_stats();
  v1::PerformanceProfile& profile = *response.mutable_best()->mutable_profile();
  const double nanos = absl::ToDoubleNanoseconds(FromProto(profile.median_time()));
  if (!profile.has_gflops() && counts.flops() > 0)
    profile.set_gflops(static_cast<double>(counts.flops()) / nanos);
  const int64_t bytes = counts.device_load_bytes() + counts.device_store_bytes();
  if (!profile.has_memory_bandwidth_gbps() && bytes > 0)
    profile.set_memory_bandwidth_gbps(static_cast<double>(bytes) / nanos);
}

absl::Status PresentTrial(const Study& study, std::optional<int64_t> trial_id,
                          const std::optional<v1::DevicePeaks>& peaks, ResultStore& results,
                          ExplanationStore& explanations, v1::GetProfileResponse& response) {
  v1::Best& best = *response.mutable_best();
  HONE_ASSIGN_OR_RETURN(best, FindBest(results, study));
  if (trial_id && *trial_id != best.trial_id()) {
    HONE_ASSIGN_OR_RETURN(best, DescribeTrial(results, study, *trial_id));
  }
  HONE_ASSIGN_OR_RETURN(const v1::LiveSamples live, results.Live(best.trial_id()));
  if (auto profile = LiveProfile(live, {study.flops(), study.bytes()}))
    *best.mutable_live_profile() = *profile;

  HONE_ASSIGN_OR_RETURN(const std::optional<v1::Explanation> stored,
                        explanations.Find(best.trial_id()));
  auto& omissions = *response.mutable_omissions();
  if (stored) {
    if (stored->has_timings()) *response.mutable_timings() = stored->timings();
    if (stored->has_execution_stats())
      *response.mutable_execution_stats() = stored->execution_stats();
    omissions = stored->omissions();
  } else {
    omissions["timings"] = omissions["execution_stats"] =
        "the answer has changed meanwhile; ask again";
  }
  FillRates(response);
  if (const absl::StatusOr<v1::RooflinePoint> point = RooflineOf(study, peaks, response);
      point.ok()) {
    *response.mutable_roofline() = *point;
  } else {
    omissions["roofline"] = std::string(point.status().message());
  }
  for (std::string& finding : ListFindings(response)) response.add_findings(std::move(finding));
  return absl::OkStatus();
}

}  // namespace

absl::Status PresentProfile(const Study& study, const v1::GetProfileRequest& request,
                            ResultStore& results, ExplanationStore& explanations,
                            v1::GetProfileResponse& response) {
  HONE_ASSIGN_OR_RETURN(const std::optional<v1::DevicePeaks> peaks,
                        explanations.Peaks(study.device()));
  if (peaks) *response.mutable_peaks() = *peaks;
  HONE_ASSIGN_OR_RETURN(*response.mutable_device_stats(), explanations.Totals(study.device()));
  SetUtilization(*response.mutable_device_stats(), peaks);
  HONE_RETURN_IF_ERROR(
      PresentTrial(study, request.has_trial_id() ? std::optional(request.trial_id()) : std::nullopt,
                   peaks, results, explanations, response));
  if (!request.has_other_trial_id()) return absl::OkStatus();
  v1::GetProfileResponse& other = *response.mutable_other();
  *other.mutable_study() = response.study();  // The findings need the study.
  HONE_RETURN_IF_ERROR(
      PresentTrial(study, request.other_trial_id(), peaks, results, explanations, other));
  other.clear_study();
  return absl::OkStatus();
}

}  // namespace hone
