#include "tests/daemon/counter/kernel_under_test.h"

namespace hone {
namespace {

// The upper half of `part` is never written. The next statement is on line 4.
constexpr const char* kHalfWritten =
    "__local float part[256]; if (lid < 128) part[lid] = x[i]; barrier(CLK_LOCAL_MEM_FENCE);\n";

std::string WithHalfWritten(const std::string& body) { return Finding(kHalfWritten + body, 256); }

std::string OfTwoLaunches(const std::string& first, const std::string& second) {
  return Finding(KernelUnderTest(first + Second(second), 512, kTwoLaunches).Check());
}

testing::Matcher<std::string> Unwritten(const std::string& use, const std::string& origin) {
  return AllOf(testing::StartsWith("DATA_RACE fast.cl:"), HasSubstr(use),
               HasSubstr("a value that nothing wrote: it comes from " + origin));
}

TEST(UnwrittenValue, IsAFaultInAnOutputAnAddressOrABranch) {
  const std::string origin = "local memory `part`, read at fast.cl:4";
  EXPECT_THAT(WithHalfWritten("const float v = part[lid];\ny[i] = 1 + 0.0f * v;"),
              Unwritten("fast.cl:5: y[128] gets", origin));
  EXPECT_THAT(WithHalfWritten("y[i] = x[(int)part[lid] & 7];"), Unwritten("an address", origin));
  EXPECT_THAT(WithHalfWritten("if (part[lid] > 5) y[i] = 1;"), Unwritten("branches", origin));
}

TEST(UnwrittenValue, ComesFromPrivateVariablesWhateverTheOptimizerMakesOfThem) {
  EXPECT_THAT(Finding("float sum;\nfor (int k = 0; k < 4; ++k) sum += x[k];\ny[i] = sum;"),
              Unwritten("y[0] gets", "private variable `sum`"));
  EXPECT_THAT(Finding("float v;\nif (lid > 0) v = x[i];\ny[i] = v;"),
              Unwritten("y[0] gets", "private variable `v`"));
  for (const char* length : {"4", "2000"}) {
    EXPECT_THAT(
        Finding(absl::StrCat("float few[", length, "]; few[i % 3] = 1; y[i] = few[i % 4];")),
        Unwritten("y[3] gets", "private variable `few`"));
  }
}

TEST(UnwrittenValue, ComesFromScratchAndLocalArguments) {
  EXPECT_THAT(OfTwoLaunches("if (i != 300) y[i] = x[i];", "y[i] = s[i];"),
              Unwritten("y[300] gets", "scratch `s`"));
  EXPECT_THAT(OfTwoLaunches("", "y[i] = shared[lid];"), Unwritten("y[0]", "local memory `shared`"));
}

TEST(UnwrittenValue, ComesFromAnOutputThatNothingReset) {
  for (const char* body :
       {"y[i] += x[i];", "atomic_min((__global int*)y, i);", "atomic_add((__global int*)y, 1);"}) {
    EXPECT_THAT(Finding(body), Unwritten("y[0] gets", "output `y`")) << body;
  }
  // Even where most work-groups are skipped, since none of them could reset it.
  const KernelUnderTest kernel("atomic_max((__global int*)y, i);", 1 << 26,
                               {{"constraints = []", "constraints = ['n >= 2**26']"}});
  EXPECT_THAT(Finding(kernel.Check(absl::Milliseconds(100))), Unwritten("y[0] gets", "output `y`"));
}

TEST(UnwrittenValue, IsFollowedThroughCopiesAndBuiltIns) {
  for (const char* body : {
           "y[i] = dot(vload4(lid / 4, part), (float4)1);",
           "y[i] = sub_group_reduce_max(part[lid]);",
           "float c; sincos(part[lid], &c); y[i] = c;",
           "vstore_half(part[lid], 2 * i, (__global half*)y);",
           "event_t e = async_work_group_copy(y, part, 256, 0); wait_group_events(1, &e);",
       }) {
    EXPECT_THAT(WithHalfWritten(body), Unwritten("gets", "local memory `part`")) << body;
  }
}

TEST(UnwrittenValue, IsNoFaultIfItIsDropped) {
  for (const char* body : {
           "const float v = 2 * part[lid]; if (lid < 128) y[i] = v;",
           "const float v = part[lid]; y[i] = lid < 128 ? v : 0;",
           "y[i] = select(0.0f, part[lid], lid < 128);",
           "y[i] = as_float(as_int(part[lid]) & -(lid < 128));",
           "y[i] = bitselect(1.0f, part[lid], as_float(-(lid < 128)));",
           "y[i] = as_int(part[lid]) * (lid < 128);",
           "const float4 v = 2 * vload4(0, part + 126); y[i] = v.x + v.y;",
           "y[i] = shuffle(vload4(0, part + 126), (uint2)(lid % 2, 1)).x;",
           "y[i] = sub_group_broadcast(part[127 + lid % 32], 0);",
           "const bool big = part[lid] > 0; if ((lid < 128) & big) y[i] = 1;",
           "y[i] = part[lid]; barrier(CLK_GLOBAL_MEM_FENCE); if (lid >= 128) y[i] = 0;",
           "uint w = as_uint(part[lid]); w = w << 4 | 3; y[i] = x[w & 15];",
       }) {
    EXPECT_EQ(WithHalfWritten(body), "passed") << body;
  }
  EXPECT_EQ(OfTwoLaunches(std::string(kHalfWritten) + "y[i] = part[lid];",
                          "y[i] = s[i - lid + lid / 2];"),
            "passed");
}

TEST(UnwrittenValue, IsNoFaultAsPadding) {
  EXPECT_EQ(Finding(R"cl(typedef struct { char tag; float3 at; } Point;
    __local Point points[256];
    Point p;
    p.tag = 1; p.at.x = p.at.y = p.at.z = x[i];
    points[lid] = p;
    barrier(CLK_LOCAL_MEM_FENCE);
    const Point other = points[lid ^ 1];
    float3 v;
    v.x = other.tag; v.yz = other.at.xy;
    if (i < 8) ((__global Point*)y)[i] = other;
    if (i >= 16 && i < 32) ((__global float3*)y)[i] = v;)cl"),
            "passed");
}

}  // namespace
}  // namespace hone
