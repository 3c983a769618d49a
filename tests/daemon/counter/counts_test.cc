#include "core/workload/counts.h"

#include "tests/daemon/counter/kernel_under_test.h"

namespace hone {
namespace {

TEST(Counts, OfSaxpyAreKnown) {
  const v1::ExecutionStats stats = Must(KernelUnderTest("y[i] = 3 * x[i] + y[i];").Count());
  EXPECT_EQ(stats.device_loads(), 2048);
  EXPECT_EQ(stats.device_load_bytes(), 8192);
  EXPECT_EQ(stats.device_stores(), 1024);
  EXPECT_EQ(stats.device_store_bytes(), 4096);
  EXPECT_EQ(stats.flops(), 2048);
  EXPECT_EQ(stats.workgroups_executed(), 4);
  EXPECT_EQ(stats.waves_executed(), 32);
  EXPECT_EQ(stats.float_ops(), 32);
  EXPECT_EQ(stats.memory_ops(), 3 * 32);
  EXPECT_EQ(stats.control_ops(), 32);
  EXPECT_EQ(stats.instructions_executed(), stats.integer_ops() + 5 * 32);
  EXPECT_EQ(stats.sampled_workgroups(), 4);
  EXPECT_FALSE(stats.sampled());
}

TEST(Counts, OfATreeReductionAreKnown) {
  const v1::ExecutionStats stats = Must(KernelUnderTest(kTreeSum).Count());
  EXPECT_EQ(stats.flops(), 1020);
  EXPECT_EQ(stats.barriers(), 36);
  EXPECT_EQ(stats.divergent_branches(), 24);
}

TEST(Counts, ABranchDivergesOnlyWithinAWave) {
  EXPECT_EQ(Must(KernelUnderTest("if (lid & 1) y[i] = 1;").Count()).divergent_branches(), 32);
  const char* const halves = "if (lid & 32) y[i] = 1;";
  EXPECT_EQ(Must(KernelUnderTest(halves).Count()).divergent_branches(), 0);
  const v1::ExecutionStats wide = Must(KernelUnderTest(halves, 1024, {}, WithWaves(64)).Count());
  EXPECT_EQ(wide.wave_size(), 64);
  EXPECT_EQ(wide.waves_executed(), 16);
  EXPECT_EQ(wide.divergent_branches(), 16);
}

TEST(Counts, LanesMeetAgainAfterAnInnerLoop) {
  // In each of 4 rounds the odd lanes loop once more than the even: one disagreement, 3 stores.
  const v1::ExecutionStats stats = Must(KernelUnderTest(R"cl(
    for (int round = 0; round < n / 256; ++round)
      for (int k = 0; k < 2 + (lid & 1); ++k) ((volatile __global float*)y)[i] = k;)cl")
                                            .Count());
  EXPECT_EQ(stats.divergent_branches(), 32 * 4);
  EXPECT_EQ(stats.memory_ops(), 32 * 4 * 3);
  EXPECT_EQ(stats.device_stores(), 512 * 4 * (2 + 3));
}

TEST(Counts, OfATiledProductAreKnown) {
  constexpr int kN = 48, kItems = kN * kN, kTiles = kN / 16, kWaves = kItems / 32;
  const v1::ExecutionStats stats = Must(KernelUnderTest(kTiledProduct, kN, kSquare).Count());
  EXPECT_EQ(stats.flops(), 2 * kN * kN * kN);
  EXPECT_EQ(stats.float_ops(), kWaves * kN);
  EXPECT_EQ(stats.device_loads(), kItems * kTiles * 2);
  EXPECT_EQ(stats.device_stores(), kItems);
  EXPECT_EQ(stats.local_stores(), kItems * kTiles * 2);
  EXPECT_EQ(stats.local_store_bytes(), 4 * kItems * kTiles * 2);
  EXPECT_EQ(stats.local_loads(), kItems * kN * 2);
  EXPECT_EQ(stats.local_load_bytes(), 4 * kItems * kN * 2);
  EXPECT_EQ(stats.memory_ops(), kWaves * (kTiles * 4 + kN * 2 + 1));
  EXPECT_EQ(stats.barriers(), kTiles * kTiles * kTiles * 2);
  EXPECT_EQ(stats.divergent_branches(), 0);
}

TEST(Counts, SubGroupsExchangeValuesEvenIfOnlySomeTakePart) {
  const v1::ExecutionStats stats = Must(KernelUnderTest(R"cl(
    #ifdef cl_khr_subgroups
    const int lane = get_sub_group_local_id();
    bool right = sub_group_reduce_add((float)lane) == 496;
    if (get_sub_group_id() == 1) {
      right &= sub_group_scan_exclusive_add(2) == 2 * lane;
      right &= sub_group_reduce_min(5 - lane) == -26;
      right &= sub_group_shuffle_xor(lid, 1u) == (lid ^ 1);
      right &= sub_group_any(lane == 7) > sub_group_all(lane == 7);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (right) y[i] = 1;
    #endif)cl",
                                                        1024, {}, WithWaves(32))
                                            .Count());
  EXPECT_EQ(stats.device_stores(), 1024);
  EXPECT_EQ(stats.wave_ops(), 32 + 4 * 5);
  EXPECT_EQ(stats.barriers(), 4);
}

TEST(Counts, FollowTheDataThroughEveryLaunch) {
  // The first launch adds up the 100 negative inputs, and the second stores that often.
  const v1::ExecutionStats stats = Must(
      KernelUnderTest(
          R"cl(}
    __kernel void tally(__global const float* x, __global int* count) {
      if (x[get_global_id(0)] < 0) atomic_inc(count);
    }
    __kernel void mark(__global float* y, __global int* count, __local int* copy) {
      event_t copied = async_work_group_copy(copy, count, 1, 0);
      wait_group_events(1, &copied);
      if (get_global_id(0) < *copy) vstore2(0, get_global_id(0), y);)cl",
          1024,
          {{"uniform(-1, 1)", "i - 100"},
           {"\"int(n)\"]",
            "\"int(n)\"]\n"
            "[[strategies.launches]]\nkernel = 'tally'\nglobal = ['n']\nargs = ['x', 'count']\n"
            "[[strategies.launches]]\nkernel = 'mark'\nglobal = ['n']\nargs = ['y', 'count', "
            "'local(4)']\n"
            "[strategies.scratch.count]\ntype = 'int'\nshape = [1]"}})
          .Count());
  EXPECT_EQ(stats.atomic_ops(), 4);
  EXPECT_EQ(stats.device_stores(), 100);
  EXPECT_EQ(stats.device_store_bytes(), 800);
  EXPECT_EQ(stats.workgroups_executed(), 12);
  EXPECT_EQ(stats.barriers(), 0);
}

TEST(Counts, OfAHugeLaunchAreScaledUpExactlyIfOnlyItsEndsDiffer) {
  constexpr int64_t kN = (1 << 29) + 7;
  const v1::ExecutionStats stats =
      Must(KernelUnderTest("if (i < n) y[i] = 2 * x[i];", kN).Count(absl::Milliseconds(100)));
  EXPECT_TRUE(stats.sampled());
  EXPECT_LT(stats.sampled_workgroups(), 10'000);
  EXPECT_EQ(stats.workgroups_executed(), kN / 256 + 1);
  EXPECT_EQ(stats.device_loads(), kN);
  EXPECT_EQ(stats.divergent_branches(), 1);
}

TEST(Counts, SampledAreNearTheFullOnesWhereWorkGroupsDiffer) {
  const KernelUnderTest kernel("if (x[i] * n < i) y[i] = x[i] * x[i];", 1 << 18);
  const v1::ExecutionStats full = Must(kernel.Count(absl::Seconds(60)));
  const v1::ExecutionStats sampled = Must(kernel.Count(absl::Milliseconds(80)));
  ASSERT_FALSE(full.sampled());
  ASSERT_TRUE(sampled.sampled());
  EXPECT_NEAR(sampled.device_stores(), full.device_stores(), 0.05 * full.device_stores());
  EXPECT_NEAR(sampled.flops(), full.flops(), 0.05 * full.flops());
}

TEST(Counts, SampledDoNotStopAtTheCheapWorkGroupsOfATriangle) {
  constexpr int64_t kRows = 1 << 16;
  const KernelUnderTest kernel(
      "float sum = 0;\nfor (int j = 0; j < i / 256; ++j) sum += x[j];\ny[i] = sum;", kRows);
  constexpr double kLoads = 256.0 * 255 * 256 / 2;
  EXPECT_NEAR(Must(kernel.Count(absl::Milliseconds(400))).device_loads(), kLoads, 0.3 * kLoads);
}

TEST(Counts, AreLeftOutWithTheReason) {
  const auto reason = [](const absl::StatusOr<v1::ExecutionStats>& result) {
    return absl::IsUnimplemented(result.status()) ? ErrorOf(result)
                                                  : result.status().ToString() + "!";
  };
  KernelUnderTest ptx(R"cl(int lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); y[i] = lane;)cl");
  EXPECT_THAT(reason(ptx.Count()),
              testing::StartsWith("Oclgrind cannot run inline assembly, such as PTX (fast.cl:3:"));
  ptx.settings.counter_program += "-absent";
  EXPECT_THAT(reason(ptx.Count()), testing::EndsWith("is not installed beside honed"));
  ptx.settings.counter_program = "/bin/false";
  EXPECT_THAT(reason(ptx.Count()), testing::EndsWith("exit status 1"));
  EXPECT_THAT(
      reason(KernelUnderTest("for (volatile int go = 1; go;) {}").Count(absl::Milliseconds(10))),
      testing::EndsWith("too long; try smaller sizes"));
}

TEST(Counts, AddUpButForTheWaveSize) {
  v1::ExecutionStats band;
  band.set_float_ops(3);
  band.set_barriers(5);
  band.set_wave_size(64);
  band.set_sampled_workgroups(2);
  v1::ExecutionStats total;
  AddCounts(band, total);
  EXPECT_FALSE(total.sampled());
  AddCounts(band, total, 10);
  EXPECT_EQ(total.instructions_executed(), 33);
  EXPECT_EQ(total.barriers(), 55);
  EXPECT_EQ(total.wave_size(), 64);
  EXPECT_EQ(total.sampled_workgroups(), 4);
  EXPECT_TRUE(total.sampled());
}

}  // namespace
}  // namespace hone
