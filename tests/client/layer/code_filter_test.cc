#include "client/layer/code_filter.h"

#include "gtest/gtest.h"

namespace hone::layer {
namespace {

TEST(CodeFilter, BlanksCommentsAndKeepsLinesAndLiterals) {
  EXPECT_EQ(WithoutComments("a /*b*/ c // d\n\"//\" '\"' /* e"), "a       c \n\"//\" '\"'     ");
  EXPECT_EQ(WithoutComments("// a\\\nb\n#define C /*\n*/ 1"), "\n\n#define C  \\\n   1");
}

TEST(CodeFilter, TakesDeclarationsAndDirectives) {
  for (const std::string before :
       {"", "#pragma once\n#define F(x) \\\n x\nF(a) F(b)\n", "typedef struct S { int a; } T, *P;",
        "__constant float w[2] = {1, 2}, v = -1.5f;", "static INLINE unsigned int f(int);",
        "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\n}\n"}) {
    EXPECT_TRUE(IsWhollyCode(before + "kernel void k() { g('}'); }", "-DINLINE=inline")) << before;
  }
}

TEST(CodeFilter, RefusesProseDataAndSettingsAroundAKernel) {
  for (const std::string other :
       {"please review: ", "secret\n", "password = secret\n", "key = 1;", "# Notes\n",
        "{\"key\": 1}", "[table]\n", "\"text\"", "```", "}"}) {
    EXPECT_FALSE(IsWhollyCode(other + "kernel void k() {}", "")) << other;
    EXPECT_FALSE(IsWhollyCode("kernel void k() {}\n" + other, "")) << other;
  }
}

}  // namespace
}  // namespace hone::layer
