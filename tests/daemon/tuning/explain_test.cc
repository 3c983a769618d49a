#include "daemon/explain/findings.h"
#include "daemon/explain/roofline.h"
#include "tests/support/results.h"

namespace hone {
namespace {

// 100 GB/s and 1,000 GFLOP/s, so the ridge is at 10 FLOPs a byte.
v1::DevicePeaks Peaks() {
  v1::DevicePeaks peaks;
  peaks.set_copy_gbps(90);
  peaks.set_read_gbps(100);
  peaks.add_arithmetic()->set_precision(v1::PRECISION_FLOAT);
  peaks.mutable_arithmetic(0)->set_gflops(1000);
  return peaks;
}

absl::StatusOr<v1::RooflinePoint> InOneSecond(const Cost& cost,
                                              const v1::ExecutionStats* counted = nullptr) {
  return PlaceOnRoofline(absl::Seconds(1), cost, counted, v1::PRECISION_TENSOR, Peaks());
}

TEST(Roofline, BelowTheRidgeTheBandwidthIsTheCeiling) {
  const v1::RooflinePoint point = Must(InOneSecond({.flops = 100e9, .bytes = 50e9}));
  EXPECT_EQ(point.bound(), v1::BOUND_MEMORY);
  EXPECT_DOUBLE_EQ(point.arithmetic_intensity(), 2);
  EXPECT_DOUBLE_EQ(point.achieved_throughput(), 100e9);
  EXPECT_DOUBLE_EQ(point.peak_throughput(), 200e9);
  EXPECT_DOUBLE_EQ(point.efficiency(), 50);
  EXPECT_DOUBLE_EQ(point.distance_to_ridge(), 5);
  EXPECT_EQ(point.precision(), v1::PRECISION_FLOAT);
}

TEST(Roofline, AboveItTheArithmeticIsAndEfficiencyIsNotClamped) {
  const v1::RooflinePoint point = Must(InOneSecond({.flops = 1200e9, .bytes = 30e9}));
  EXPECT_EQ(point.bound(), v1::BOUND_COMPUTE);
  EXPECT_DOUBLE_EQ(point.peak_throughput(), 1000e9);
  EXPECT_DOUBLE_EQ(point.efficiency(), 120);
  EXPECT_DOUBLE_EQ(point.distance_to_ridge(), 0.25);
}

TEST(Roofline, WithoutFlopsItIsMemoryBoundAndHasNoDistance) {
  const v1::RooflinePoint point = Must(InOneSecond({.bytes = 93e9}));
  EXPECT_EQ(point.bound(), v1::BOUND_MEMORY);
  EXPECT_DOUBLE_EQ(point.efficiency(), 93);
  EXPECT_FALSE(point.has_distance_to_ridge());
  EXPECT_FALSE(point.has_arithmetic_intensity() || point.has_achieved_throughput());
  EXPECT_TRUE(Must(InOneSecond({.flops = 0, .bytes = 93e9})).has_arithmetic_intensity());
}

TEST(Roofline, TakesWhatTheManifestOmitsFromTheCountsAndSaysSo) {
  v1::ExecutionStats counts;
  counts.set_flops(600);
  counts.set_device_load_bytes(200);
  counts.set_device_store_bytes(100);
  const v1::RooflinePoint point = Must(InOneSecond({.flops = 900}, &counts));
  EXPECT_DOUBLE_EQ(point.arithmetic_intensity(), 3);
  EXPECT_EQ(point.flops_source(), v1::COST_SOURCE_MANIFEST);
  EXPECT_EQ(point.bytes_source(), v1::COST_SOURCE_COUNTER);
  EXPECT_THAT(ErrorOf(InOneSecond({.flops = 900})), HasSubstr("[cost]"));
}

TEST(Roofline, HoldsAPlanToTheArithmeticThatItUses) {
  v1::Plan plan;
  plan.add_buffers()->set_type(v1::ELEMENT_TYPE_HALF);
  EXPECT_EQ(PrecisionOf(plan), v1::PRECISION_FLOAT);
  plan.set_source("#pragma OPENCL EXTENSION cl_khr_fp16 : enable");
  EXPECT_EQ(PrecisionOf(plan), v1::PRECISION_HALF);
  plan.add_buffers()->set_type(v1::ELEMENT_TYPE_DOUBLE);
  EXPECT_EQ(PrecisionOf(plan), v1::PRECISION_DOUBLE);
  plan.set_source("asm(\"mma.sync.aligned\")");
  EXPECT_EQ(PrecisionOf(plan), v1::PRECISION_TENSOR);
  plan.set_source("asm(\"{ .reg .pred p; wgmma.mma_async.sync.aligned\")");
  EXPECT_EQ(PrecisionOf(plan), v1::PRECISION_TENSOR);
}

TEST(Findings, NameWasteOnlyWhereThereIsRoomToGain) {
  v1::GetProfileResponse profile;
  profile.mutable_best()->mutable_plan()->add_buffers()->set_size_bytes(1000);
  profile.mutable_execution_stats()->set_device_load_bytes(8000);
  *profile.mutable_roofline() = Must(InOneSecond({.bytes = 93e9}));
  EXPECT_THAT(ListFindings(profile),
              ElementsAre("memory-bound at 93% of peak: little left to gain"));

  *profile.mutable_roofline() = Must(InOneSecond({.bytes = 25e9}));
  EXPECT_THAT(ListFindings(profile)[0], HasSubstr("its FLOPs are unknown"));
  *profile.mutable_roofline() = Must(InOneSecond({.flops = 0, .bytes = 25e9}));
  profile.mutable_timings()->set_compute_ms(10);
  profile.mutable_timings()->set_kernel_ms(2);
  EXPECT_THAT(ListFindings(profile), ElementsAre(HasSubstr("at most 4.0× is left"),
                                                 HasSubstr("loads 8.0× the bytes it needs"),
                                                 HasSubstr("kernels are only 20%")));
}

}  // namespace
}  // namespace hone
