#include "daemon/explain/roofline.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/durations.h"

namespace hone {
namespace {

double PeakBandwidth(const v1::DevicePeaks& peaks) {
  return 1e9 * std::max(peaks.copy_gbps(), peaks.read_gbps());
}

}  // namespace

v1::Precision PrecisionOf(const v1::Plan& plan) {
  const auto holds = [&](v1::ElementType type) {
    return std::ranges::count(plan.buffers(), type, &v1::Buffer::type) > 0;
  };
  for (const char* sign : {"\"mma.sync", "mma.sync.aligned", "wgmma.mma_async", "wmma::mma_sync"}) {
    if (absl::StrContains(plan.source(), sign)) return v1::PRECISION_TENSOR;
  }
  if (holds(v1::ELEMENT_TYPE_DOUBLE)) return v1::PRECISION_DOUBLE;
  const bool in_halves = holds(v1::ELEMENT_TYPE_HALF) && !holds(v1::ELEMENT_TYPE_FLOAT) &&
                         absl::StrContains(plan.source(), "cl_khr_fp16");
  return in_halves ? v1::PRECISION_HALF : v1::PRECISION_FLOAT;
}

absl::StatusOr<v1::RooflinePoint> PlaceOnRoofline(absl::Duration kernel_time, const Cost& stated,
                                                  const v1::ExecutionStats* counted,
                                                  v1::Precision precision,
                                                  const v1::DevicePeaks& peaks) {
  v1::RooflinePoint point;
  double flops = stated.flops.value_or(0);
  double bytes = stated.bytes.value_or(0);
  if (stated.flops) point.set_flops_source(v1::COST_SOURCE_MANIFEST);
  if (stated.bytes) point.set_bytes_source(v1::COST_SOURCE_MANIFEST);
  if (!stated.flops && counted != nullptr) {
    flops = static_cast<double>(counted->flops());
    point.set_flops_source(v1::COST_SOURCE_COUNTER);
  }
  if (!stated.bytes && counted != nullptr) {
    bytes = static_cast<double>(counted->device_load_bytes() + counted->device_store_bytes());
    point.set_bytes_source(v1::COST_SOURCE_COUNTER);
  }
  if (bytes <= 0 && counted != nullptr) {
    return absl::UnimplementedError(
        "it moves no bytes by loads or stores; state them in the manifest's [cost]");
  }
  if (bytes <= 0) {
    return absl::UnimplementedError(
        "it needs the bytes, from the manifest's [cost] or from the execution counts");
  }
  if (kernel_time <= absl::ZeroDuration() || PeakBandwidth(peaks) <= 0) {
    return absl::UnimplementedError("the device's clock gave no usable time");
  }
  const auto peak_of = [&](v1::Precision kind) {
    return std::ranges::find(peaks.arithmetic(), kind, &v1::ArithmeticPeak::precision);
  };
  auto peak = peak_of(precision);
  if (peak == peaks.arithmetic().end()) peak = peak_of(v1::PRECISION_FLOAT);
  if (peak == peaks.arithmetic().end()) {
    return absl::UnimplementedError("the device's arithmetic could not be measured");
  }

  const double seconds = absl::ToDoubleSeconds(kernel_time);
  point.set_precision(peak->precision());
  point.set_peak_flops(1e9 * peak->gflops());
  point.set_peak_bandwidth(PeakBandwidth(peaks));

  point.set_achieved_bandwidth(bytes / seconds);
  const double ridge = point.peak_flops() / point.peak_bandwidth();
  const bool memory_bound = flops / bytes < ridge;
  point.set_bound(memory_bound ? v1::BOUND_MEMORY : v1::BOUND_COMPUTE);
  if (point.flops_source() != v1::COST_SOURCE_UNSPECIFIED) {
    point.set_arithmetic_intensity(flops / bytes);
    point.set_achieved_throughput(flops / seconds);
    point.set_peak_throughput(std::min(point.peak_flops(), flops / bytes * point.peak_bandwidth()));
  }
  point.set_efficiency(100 * (memory_bound ? point.achieved_bandwidth() / point.peak_bandwidth()
                                           : point.achieved_throughput() / point.peak_flops()));
  if (flops > 0) point.set_distance_to_ridge(ridge / (flops / bytes));
  return point;
}

void SetUtilization(v1::DeviceStats& stats, const std::optional<v1::DevicePeaks>& peaks) {
  const absl::Duration wall_time = FromProto(stats.wall_time());
  if (wall_time > absl::ZeroDuration()) {
    stats.set_gpu_utilization(100 *
                              absl::FDivDuration(FromProto(stats.total_kernel_time()), wall_time));
  }
  const double seconds = absl::ToDoubleSeconds(FromProto(stats.useful_bytes_time()));
  if (peaks && PeakBandwidth(*peaks) > 0 && seconds > 0) {
    stats.set_memory_bandwidth_utilization(100 * stats.useful_bytes() / seconds /
                                           PeakBandwidth(*peaks));
  }
}

}  // namespace hone
