#include "client/capture/source_analysis.h"

#include "tests/support/results.h"

namespace hone::capture {
namespace {

std::string GroupWord(const std::string& source) {
  return SourceAnalysis::Read(source, "k").group_word.value_or("");
}

TEST(SourceAnalysis, IgnoresWhatTheKernelCannotReach) {
  EXPECT_EQ(GroupWord(R"(
    #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
    #pragma OPENCL EXTENSION cl_khr_subgroups : enable
    int lane() { return get_local_id(0); }
    kernel __attribute__((reqd_work_group_size(8, 1, 1))) void other(local int* a) { lane(); SYNC; }
    kernel __attribute__((work_group_size_hint(8, 1, 1))) void k(global char* locals) {
      locals[get_global_id(0)] = "barrier \" local"[0] + '"';  // No barrier, \
      nor get_group_id. /* Nor
      /* local */
    })"),
            "");
}

TEST(SourceAnalysis, FindsEveryUseOfTheWorkGroup) {
  const std::string calls_f = "\nkernel void k(global int* a) { a[0] = f(); }";
  for (const char* prelude : {
           "int g() { return get_group_id(0); } int f() { return g(); }",
           "#define f() get_group_\\\nid(0)",
           "#if A\nint f() { return 1; }\n#else\nint f() { return get_group_id(0); }\n#endif",
           "#define NAME f\nint NAME() { return get_group_id(0); }",
           "#define MAKE(n) int n() { return get_group_id(0); }\nMAKE(f) int unused() {}",
           "#define MAKE int f() { return get_group_id(0); }\nMAKE int unused() {}",
           "#define HEAD(n) int n()\nHEAD(f) { return get_group_id(0); }",
           "int f_1() { return get_group_id(0); }\n#define f() f_ ## 1()",
           "#if A\nint g() {\n#else\nint g(int) {\n#endif\n} int f() { return get_group_id(0); }",
           "#define END }\nint g() { END int f() { return get_group_id(0); }",
       }) {
    EXPECT_EQ(GroupWord(prelude + calls_f), "get_group_id") << prelude;
  }
  EXPECT_EQ(GroupWord("kernel void k(__local int* a) {}"), "__local");
  EXPECT_EQ(GroupWord("typedef local int* shared; kernel void k(shared a) {}"), "local");
  EXPECT_EQ(GroupWord("kernel void k() { sub_group_reduce_add(1); }"), "sub_group_reduce_add");
  EXPECT_EQ(GroupWord("kernel void k() { printf(\"%d\", 1); }"), "printf");
}

TEST(SourceAnalysis, TellsWhichBuffersAreOnlyAssigned) {
  const SourceAnalysis code = SourceAnalysis::Read(R"(
    #define PEEK hidden[0]
    kernel void k(global int *out, global int *sum, global int *both, global int *tested,
                  global int *passed, global int *hidden, global int *index, global int *unused) {
      out[index[0]] = 1; out[1] = PEEK; sum[0] += 1; both[0] = both[1]; tested[0] = tested[1] == 2;
      passed[0] = f(passed); hidden[1] = 0;
    }
    kernel void other(global int* out) { out[0]++; })",
                                                   "k");
  EXPECT_THAT(code.only_assigned, ElementsAre("out"));
}

TEST(SourceAnalysis, ResolvesOnlyATypedefThatIsDeclaredOnce) {
  const SourceAnalysis code = SourceAnalysis::Read(
      "typedef float one;\n#if A\ntypedef float two;\n#else\ntypedef struct { int a; } "
      "two;\n#endif",
      "k");
  EXPECT_THAT(code.typedefs, ElementsAre(testing::Pair("one", "float")));
}

}  // namespace
}  // namespace hone::capture
