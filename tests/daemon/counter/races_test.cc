#include "absl/strings/str_join.h"
#include "daemon/pool/early_race_checks.h"
#include "tests/daemon/counter/kernel_under_test.h"

namespace hone {
namespace {

using ::testing::StartsWith;

TEST(RaceCheck, FindsAMissingBarrierAndNamesBothLines) {
  EXPECT_THAT(Finding("__local int first;\nif (lid == 0) first = 0;\ny[i] = first;"),
              AllOf(StartsWith("DATA_RACE"), HasSubstr("fast.cl:4"), HasSubstr("fast.cl:5")));
}

TEST(RaceCheck, RunsAheadOfItsNeedUntilItIsDroppedOrTheJobEnds) {
  const KernelUnderTest kernel("__local int first;\nif (lid == 0) first = 0;\ny[i] = first;");
  const Candidate kept{0, {0}};
  const Candidate dropped{0, {1}};
  EarlyRaceChecks checks;
  checks.RunOnly({dropped, kept}, kernel.simulator());
  checks.RunOnly({kept}, kernel.simulator());
  EXPECT_FALSE(checks.Take(dropped));
  EXPECT_EQ(Must(checks.Take(kept).value()).status, v1::TRIAL_STATUS_DATA_RACE);

  std::stop_source job;
  job.request_stop();
  Simulator cancelled = kernel.simulator();
  cancelled.stop = job.get_token();
  checks.RunOnly({kept}, cancelled);
  EXPECT_TRUE(absl::IsCancelled(checks.Take(kept).value().status()));
}

TEST(RaceCheck, FindsATileOverwrittenInTheNextRoundOfALargeProduct) {
  EXPECT_EQ(Finding(KernelUnderTest(kTiledProduct, 4096, kSquare).Check()), "passed");
  const std::string without_barrier =
      absl::StrReplaceAll(kTiledProduct, {{"barrier(CLK_LOCAL_MEM_FENCE);  // The second.", ""}});
  EXPECT_THAT(Finding(KernelUnderTest(without_barrier, 4096, kSquare).Check()),
              StartsWith("DATA_RACE fast.cl:"));
}

TEST(RaceCheck, FindsARaceBetweenTheRoundsOfAGridThatDoesNotShrink) {
  const KernelUnderTest kernel(R"cl(__local float first;
    for (int j = i; j < n; j += get_global_size(0)) {
      if (lid == 0) first = x[j];
      barrier(CLK_LOCAL_MEM_FENCE);
      y[j] = x[j] - first;
    })cl",
                               1 << 20, {{"global = [\"n\"]", "global = [16384]"}});
  EXPECT_THAT(Finding(kernel.Check()), StartsWith("DATA_RACE"));
}

TEST(RaceCheck, FindsRacesBetweenWorkGroups) {
  EXPECT_THAT(
      Finding("if (i == 0) y[0] = 0; if (lid == 0) y[0] += x[i];", 1 << 24),
      AllOf(StartsWith("DATA_RACE fast.cl:3:"), HasSubstr("y[0], which another work-group")));
}

TEST(RaceCheck, FindsAReadThatDoesNotWaitForAtomics) {
  EXPECT_THAT(Finding(R"cl(__local int bins[256];
    bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[255 - lid]);
    y[i] = bins[lid];)cl"),
              StartsWith("DATA_RACE"));
}

TEST(RaceCheck, FindsADivergentBarrier) {
  EXPECT_THAT(Finding("if (i >= n) return;\nbarrier(CLK_LOCAL_MEM_FENCE);\ny[i] = 1;", 1000),
              StartsWith("DATA_RACE fast.cl:4: only 232 of the 256"));
}

TEST(RaceCheck, FindsAReadOutOfBoundsThatChangesNoOutput) {
  EXPECT_THAT(Finding("const float v = vload2(0, x + i).x;\nif (i < n) y[i] = v;", 1 << 24),
              AllOf(StartsWith("OUT_OF_BOUNDS fast.cl:3:"), HasSubstr("8 bytes")));
  EXPECT_THAT(Finding("y[i] = x[i - 1];"), HasSubstr("out of bounds, at x[-1]"));
}

TEST(RaceCheck, FindsAnAccessOutsideAPrivateArrayThatWouldLiveInRegisters) {
  const auto finding = [](int written, int read) {
    return Finding(absl::StrCat("float few[4], sum = 0;\nfor (int k = 0; k < ", written,
                                "; ++k) few[k] = x[k];\nfor (int k = 0; k < ", read,
                                "; ++k) sum += few[k];\ny[i] = sum;"));
  };
  EXPECT_EQ(finding(4, 4), "passed");
  EXPECT_THAT(finding(5, 4), StartsWith("OUT_OF_BOUNDS fast.cl:4:"));
  EXPECT_THAT(finding(4, 5), StartsWith("OUT_OF_BOUNDS fast.cl:5:"));
}

TEST(RaceCheck, PassesWhatIsBenignOrOrderedOtherwise) {
  // Stores of one value; neighbouring bytes; a sub-group's own barrier.
  EXPECT_EQ(Finding(R"cl(__local int same, words[256]; __local char bytes[256];
    same = n; y[0] = 7; bytes[lid] = lid; words[lid] = lid;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (i > 0) y[i] = *(volatile __local int*)&same + words[lid ^ 1];)cl"),
            "passed");
  // A sum by compare-and-swap; and the last work-group to finish reads what the others left.
  const Edits zeroed = {{"role = \"out\"", "role = 'inout'\nfill = 0"}};
  EXPECT_EQ(Finding(KernelUnderTest(R"cl(__global int* words = (__global int*)y;
    if (lid % 64 != 0) return;
    for (int old = words[1], seen; (seen = atomic_cmpxchg(words + 1, old, old + 1)) != old;) old = seen;
    if (lid != 0) return;
    y[8 + get_group_id(0)] = x[i];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(words) == 3) y[2] = y[8] + y[9] + y[10] + y[11];)cl",
                                    1024, zeroed)
                        .Check()),
            "passed");
}

TEST(RaceCheck, FindsATestAndSetThoughEveryStoreHasOneValue) {
  EXPECT_THAT(Finding(R"cl(__local int seen;
    if (lid == 0) seen = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = 0;
    if (seen == 0) { seen = 1; y[i] = 1; })cl"),
              StartsWith("DATA_RACE"));
}

TEST(RaceCheck, TakesNoAtomicForALockUnlessItsResultIsUsed) {
  EXPECT_THAT(Finding(R"cl(__local int bins[256];
    bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[lid / 2]);
    y[i] = bins[lid];)cl"),
              StartsWith("DATA_RACE"));
}

TEST(RaceCheck, SeesNoAccessThatOnlyAnOptimizerWouldMake) {
  EXPECT_EQ(Finding(R"cl(__local float best, last[2];
    if (lid == 3) best = last[1] = 0;
    for (int j = 0; j < n / 64; ++j) {
      if (lid == 3) best = fmax(best, x[j]);
      if (lid == 3 && x[j] > 0) last[1] += j;
    }
    y[i] = lid == 3 ? best + last[1] : 0;)cl"),
            "passed");
}

TEST(RaceCheck, TellsTheComponentsOfAVectorApart) {
  const std::string halves = R"cl(__local float4 quads[128];
    __local float4* quad = quads + lid / 2;
    if (lid % 2 == 0) quad->xy = x[i]; else quad->zw = x[i];
    if (lid % 2 == 0) quad->x += 1; else quad->zw *= 2;
  )cl";
  EXPECT_EQ(Finding(halves + "y[i] = lid % 2 == 0 ? quad->x : length(quad->wz);"), "passed");
  EXPECT_THAT(Finding(halves + "y[i] = quad->x;"), HasSubstr("no barrier"));
}

TEST(RaceCheck, FollowsALoopThatOpensWithAnAtomicOrAShuffle) {
  EXPECT_EQ(Finding(R"cl(__local int bins[256];
    bins[lid] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (__local int* bin = bins; bin < bins + n / 256; ++bin) atomic_inc(bin);
    int v = 1;
    for (int k = 1; k < n / 32; k *= 2) v += sub_group_shuffle_xor(v, k);
    y[i] = x[i + (v - 32) * n];)cl"),
            "passed");
}

TEST(RaceCheck, DropsAFaultAtSmallSizesIfAWholeRunAtTheStudysSizesHasNone) {
  const RaceOutcome outcome = KernelUnderTest("y[i] = i == 0 ? x[29999] : 0;", 32768).Check();
  EXPECT_EQ(Finding(outcome), "passed");
  EXPECT_EQ(outcome.check.sizes().at("n"), 32768);
}

TEST(RaceCheck, ReportsAFaultAtSmallSizesAndNamesTheConstraintAgainstThem) {
  const char* body = "y[i] = i == n / 3 ? x[99999] : 0;";
  const absl::Duration budget = absl::Milliseconds(400);
  EXPECT_THAT(Finding(KernelUnderTest(body, 1 << 26).Check(budget)),
              AllOf(StartsWith("OUT_OF_BOUNDS"), HasSubstr("`n >= 67108864`")));
  const Edits mended = {{"constraints = []", "constraints = ['n >= 67108864']"}};
  EXPECT_THAT(Finding(KernelUnderTest(body, 1 << 26, mended).Check(budget)), HasSubstr("ran out"));
}

TEST(RaceCheck, NamesTheMultipleThatAKernelNeeds) {
  EXPECT_THAT(Finding("y[i] = x[i];", 1000),
              AllOf(StartsWith("OUT_OF_BOUNDS"), HasSubstr("`n % 256 == 0`")));
  EXPECT_THAT(Finding("y[i] = x[i + 1];", 1000), Not(HasSubstr("constraint")));
}

TEST(RaceCheck, FailsNoKernelAtSizesThatLackTheStudysPatterns) {
  EXPECT_EQ(Finding("y[i] = x[i / 1000 * 1000 + 999];", 32000 << 10), "passed");
  EXPECT_EQ(
      Finding(KernelUnderTest("y[i] = x[i ^ n / 2];", 1 << 26, {{"[64, 32]", "[3]"}}).Check()),
      "passed");
  const Edits square = {
      {"n = 1000", "n = 1\nm = 8192"},
      {"shape = [\"n\"]", "shape = ['m', 'n']"},
      {"global = [\"n\"]\nlocal = [64]", "global = ['m', 'n']\nlocal = [16, 16]"}};
  const char* transpose = "const int j = get_global_id(1); y[i * n + j] = x[j * n + i];";
  EXPECT_EQ(Finding(KernelUnderTest(transpose, 8192, square).Check()), "passed");
}

// Here the smallest sizes that keep the study's divisors are too large to run, so rough ones are
// used.
TEST(RaceCheck, JudgesAFaultAtRoughSizesByWhereItShows) {
  const Edits square = {
      {"shape = [\"n\"]", "shape = ['n', 'n']"},
      {"[64, 32]", "[1024]"},
      {"global = [\"n\"]\nlocal = [64]", "global = ['n', 'n']\nlocal = [16, 16]"}};
  const auto finding = [&](const std::string& body) {
    return Finding(KernelUnderTest(body, 8192, square).Check(absl::Milliseconds(300)));
  };
  EXPECT_THAT(finding("if (i == n / 3 && get_global_id(1) == n / 3) y[n * n] = 0;"),
              StartsWith("OUT_OF_BOUNDS"));
  EXPECT_THAT(finding("const int j = get_global_id(1) * n + i;\n"
                      "y[j] = x[j - i + i / WG * WG + WG - 1];"),
              StartsWith("did not run: it has a fault at n="));
}

// Sizes that cannot shrink, as with data from a file, and that are far too large to run whole.
std::string FindingOfSample(const std::string& first, const std::string& second) {
  Edits edits = kTwoLaunches;
  edits.emplace_back("constraints = []", "constraints = ['n >= 2**26']");
  return Finding(
      KernelUnderTest(first + Second(second), 1 << 26, edits).Check(absl::Milliseconds(200)));
}

TEST(RaceCheck, SpreadsItsBudgetOverAllLaunches) {
  EXPECT_THAT(FindingOfSample("y[i] = x[i];", "if (lid == 0) *shared = s[n / 5];\ny[i] = *shared;"),
              AllOf(StartsWith("DATA_RACE"), HasSubstr("no barrier")));
  EXPECT_THAT(FindingOfSample("y[i] = x[i];", "y[i] = s[i + 1];"), StartsWith("OUT_OF_BOUNDS"));
  EXPECT_THAT(FindingOfSample("y[i] = x[i];", "y[i] = s[i] + shared[lid];"),
              HasSubstr("nothing wrote"));
}

TEST(RaceCheck, DrawsNoConclusionFromWhatASkippedWorkGroupMightHaveWritten) {
  for (const char* second : {"y[i] = s[(i + n / 5) % n];", "y[i] = s[(int)s[(i + n / 5) % n] - 1];",
                             "if (s[(i + n / 5) % n] == 0) y[0] = i;"}) {
    EXPECT_THAT(FindingOfSample("y[i] = i % 65536 + 1;", second), HasSubstr("ran out")) << second;
  }
}

TEST(RaceCheck, ClearsACandidateOnlyAfterEveryWorkGroupHasRunWithoutAFault) {
  const auto is_cleared = [](const std::string& body, int64_t n) {
    const KernelUnderTest kernel(body, n);
    return Must(
        RaceChecker(kernel.simulator(), kernel.study->default_candidate(), absl::Milliseconds(200))
            .PassesFullRaceCheck());
  };
  EXPECT_TRUE(is_cleared("y[i] = x[i];", 1024));
  EXPECT_FALSE(is_cleared("y[i] = x[i];", 1000));
  EXPECT_FALSE(is_cleared("y[i] = x[i];", 1 << 26));
}

TEST(RaceCheck, SaysWhyItDidNotRun) {
  KernelUnderTest kernel("for (volatile int go = 1; go;) {}");
  EXPECT_THAT(Finding(kernel.Check(absl::Milliseconds(20))),
              StartsWith("did not run: its 20ms ran out"));
  kernel.settings.counter_program = "";
  EXPECT_THAT(Finding(kernel.Check()), HasSubstr("not installed"));
  kernel.settings.checks_races = false;
  EXPECT_THAT(Finding(kernel.Check()), HasSubstr("turned off"));
  EXPECT_THAT(Finding("y[i] = __builtin_popcount(i);"),
              AllOf(StartsWith("did not run: Oclgrind"), HasSubstr("ctpop")));
}

// Checks the first candidate of each built-in strategy, and `more` at random. Returns how many
// passed. A `size` replaces each extent of a matrix, and its square the length of a vector.
int CheckBuiltIns(const v1::Device& device, int more, absl::Duration budget, int64_t size = 0) {
  Rng rng(1);
  int passed = 0;
  for (const auto& folder : std::filesystem::directory_iterator(HONE_KERNELS)) {
    Files files = Files::OnDisk(folder);
    const std::shared_ptr<const Workload> workload = Must(ReadManifest(files));
    if (!Runs(device, workload->language)) continue;
    Sizes sizes;
    for (const auto& [name, usual] : workload->default_sizes) {
      const bool alone = workload->buffers[0].shape.size() == 1;
      if (size > 0 && usual > 256) sizes[name] = alone ? size * size : size;
    }
    const KernelUnderTest kernel(Must(Study::Create(workload, sizes, device)));
    for (int strategy = 0; strategy < std::ssize(kernel.study->spaces()); ++strategy) {
      const Space& space = kernel.study->spaces()[strategy];
      for (int k = 0; !space.empty() && k <= more; ++k) {
        const Candidate candidate{strategy, k == 0 ? space.First() : space.Sample(rng)};
        const RaceOutcome outcome = Must(RaceChecker(kernel.simulator(), candidate, budget).Run());
        const std::string what = absl::StrCat(
            device.vendor(), " ", kernel.study->workload().name, " ", space.name(), " ",
            absl::StrJoin(space.ToParams(candidate.choice), " ", absl::PairFormatter("=")), ": ",
            Finding(outcome));
        EXPECT_THAT(what, testing::AnyOf(testing::EndsWith("passed"), HasSubstr("ran out"),
                                         HasSubstr("inline assembly")));
        passed += Finding(outcome) == "passed" ? 1 : 0;
        if (more > 0) std::cout << what << std::endl;
      }
    }
  }
  return passed;
}

v1::Device MadeBy(const std::string& vendor, v1::DeviceType type = v1::DEVICE_TYPE_GPU) {
  v1::Device device = TestDevice();
  device.set_vendor(vendor);
  device.set_type(type);
  device.set_compute_units(64);
  device.set_max_work_group_size(1024);
  device.set_local_memory_bytes(48 << 10);
  return device;
}

TEST(RaceCheck, FlagsNoBuiltInStrategy) {
  EXPECT_GE(CheckBuiltIns(MadeBy("amd"), 0, absl::Milliseconds(200)), 4);
}

// Run these by hand after changing a kernel or the check. They take minutes.
TEST(RaceCheck, DISABLED_FlagsNoBuiltInCandidateOfAWideSample) {
  EXPECT_GE(CheckBuiltIns(MadeBy("nvidia"), 5, kRaceCheckBudget), 100);
  EXPECT_GE(CheckBuiltIns(MadeBy("intel", v1::DEVICE_TYPE_CPU), 5, kRaceCheckBudget), 100);
}

TEST(RaceCheck, DISABLED_FlagsNoBuiltInCandidateAtAwkwardSizes) {
  for (const int64_t size : {1, 37, 68}) {
    EXPECT_GE(CheckBuiltIns(MadeBy("intel", v1::DEVICE_TYPE_CPU), 1, kRaceCheckBudget, size), 30);
  }
}

}  // namespace
}  // namespace hone
