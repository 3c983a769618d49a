#include "core/workload/source/confinement.h"

#include "core/workload/source/build_options.h"
#include "core/workload/source/inliner.h"
#include "core/workload/source/source.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

// Returns the inlined source of a file that holds `text`, or the error's message.
std::string Confined(const std::string& text, const std::string& header = "") {
  Files files(Bundle{.files = {{"k.cl", text}, {"h.h", header}}});
  const absl::StatusOr<std::string> source = InlineIncludes(files, "k.cl");
  return source.ok() ? *source : ErrorOf(source);
}

TEST(Confinement, RefusesEverySpellingOfADirectiveThatOpensAFile) {
  for (const char* line :
       {"#include_next \"h.h\"", "#import </m>", "#embed \"/m\"", "#__include_macros \"/m\"",
        "%:include \"/m\"", "?\?=include \"/m\"", "#inc\\\nlude \"/m\"", "#inc\\ \t\nlude \"/m\"",
        "%\\\n:include \"/m\"", "#\\\ninclude \"/m\"", "# /*\n*/ include \"/m\"",
        "#/*/ */import \"/m\"", "\u00A0#\u2003include \"/m\"", "\\u00A0#include \"/m\"",
        "#\\u00A0include \"/m\"", "/\\\n**/#include \"/m\"", "#pragma GCC dependency \"/m\"",
        "#pragma /**/ clang module build m", "#pragma include_alias(\"a\", \"/m\")"}) {
    EXPECT_THAT(Confined(absl::StrCat("int x;\n", line)),
                testing::ContainsRegex("^k.cl:[23]: this #.* could reach outside"))
        << line;
  }
  EXPECT_THAT(Confined("#inc?\?/\nlude \"/m\""), HasSubstr("k.cl:1: a line may not end with"));
  EXPECT_THAT(Confined("#define M \"/m\"\n#include M"), HasSubstr("must name its file in quotes"));
  EXPECT_THAT(Confined("#include \"h.h\"\n", "\n%:import \"/m\""),
              HasSubstr("h.h:2: this #import"));
}

TEST(Confinement, NeutralizesADirectiveThatOnlySeemsToBeInAComment) {
  // To a compiler, none of these first lines leaves a comment open.
  for (const std::string opening : {"#warning /*", "// \\\n/*", "R\"(\")\" \"/*\"", "?\?'/*'"}) {
    const std::string source = Confined(opening + "\n#include \"/m\"\n// */");
    EXPECT_THAT(source, testing::AnyOf(HasSubstr("\n#error include \"/m\""), HasSubstr("outside")));
  }
  // A parameter's macro could have opened this comment.
  EXPECT_THAT(Confined("// */ %:import \"/m\""), HasSubstr("*/ %:error import"));
  // The directive starts in one file and goes on in another.
  EXPECT_THAT(Confined("#include \"h.h\"\n*/ include \"/m\"", "# /*"), HasSubstr("could reach"));
}

TEST(Confinement, RefusesOperatorsAndAssemblyThatOpenFiles) {
  for (const char* line :
       {"#if __has_include(\"/m\")", "#if __has_inc\\\nlude_next(</m>)", "#if __has_embed(\"/m\")",
        R"(_Pragma("GCC dependency \"/m\""))", "PRAGMA(clang  dependency \"/m\")",
        R"(asm(".incbin \"/m\"");)", R"(asm("nop; .InC" /**/ "\142in \"/m\"");)",
        R"(char c = '"'; asm("\t.include \"/m\"");)", "asm(STRING(.incbin \"/m\"));"}) {
    EXPECT_THAT(Confined(line), AllOf(HasSubstr("k.cl:1: "), HasSubstr("could reach"))) << line;
  }
}

TEST(Confinement, LeavesOrdinaryKernelsAsTheyAre) {
  const std::string text = R"cl(// #include <stdio.h>, __has_include and .incbin are only talked of.
/*
# Important
 * #include "usage.h"
 */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma clang loop unroll(full)
# /* nothing */
#define UNROLL(n) _Pragma(STRING(unroll n))
#define STRING(include) \
  #include
int included = options.include + dependency + module;
printf("#include <%s> what??! %:", name);
asm volatile("ld.global.f32 %0, [%1];" : "=f"(x) : "l"(p));)cl";
  EXPECT_EQ(Must(ConfineSource(text)), text);
}

TEST(Confinement, AParameterCannotLeaveItsLine) {
  const auto with = [](const std::string& value) {
    return ErrorOf(MakeStudy(Edited({{"[64, 32]", "['a', " + value + "]"}})));
  };
  for (const std::string& value :
       std::vector<std::string>{R"("1\n#include </m>")", R"("1\r#include </m>")", R"('1 \')",
                                "'1 ?\?/'", "'1 /*'", "'" + std::string(1025, 'a') + "'"}) {
    EXPECT_THAT(with(value), HasSubstr("workload.toml:27: in WG: a macro's text is one line"));
  }
  EXPECT_THAT(with("'__has_include(</m>)'"), HasSubstr("could reach outside"));
  EXPECT_EQ(with("'unsigned int /* wide */', 'a[i] / 2 // half', '-I/m'"), "no error");
  EXPECT_THAT(ErrorOf(MakeStudy(Edited({{"WG = ", "'A -I/m' = "}}))),
              HasSubstr("cannot be a name"));
}

TEST(BuildOptions, AllowsOnlyWhatNamesNoFile) {
  for (const char* options :
       {"", "-cl-std=CL2.0 -cl-fast-relaxed-math\n-w -Werror -Wno-unused-variable -g -O3",
        "-cl-nv-maxrregcount=64 -cl-nv-opt-level 3 -cl-nv-arch sm_90 -cl-ext=-all,+cl_khr_fp64",
        "-cl-intel-256-GRF-per-thread -fno-bin-source -mwavefrontsize64 -qcom-accelerate-16-bit",
        R"x(-DA -D B=1/2 -UC -DF(x)=(-x) -DT="unsigned int" -D "E=a / b - -1" -DS=\"s\")x"}) {
    EXPECT_EQ(ErrorOf(CheckBuildOptions(options)), "no error");
  }
  for (const char* options : {"-I/m",
                              "-include /m",
                              "--include=/m",
                              "-imacros m",
                              "@m",
                              "m.cl",
                              "-w\v-I/m",
                              "\"-I/m\"",
                              "-Xclang -load",
                              "-Wp,-include,m",
                              "-fplugin=m",
                              "-save-temps",
                              "-o m",
                              "-MF m",
                              "-ObjC",
                              "-mllvm -x",
                              "-cl-x=/m",
                              "-cl-nv-arch /m",
                              "-D -I/m",
                              "-D",
                              "-DA\f-I/m",
                              "-DA=\"1 -Im\"",
                              "-DA=\"1 @m\"",
                              "-DA=\"1 /m\"",
                              "-DA=\"1 '-I'm\"",
                              "-DA=\"1 \\-Im\"",
                              "-DA=\"1",
                              "-DA=/*",
                              "-DH=__has_include",
                              "-DH=\"__has_include\""}) {
    EXPECT_FALSE(CheckBuildOptions(options).ok()) << options;
  }
}

TEST(LineMap, IgnoresAnOverlongFileNameAndNeverOverflows) {
  const std::string source =
      "#line 1 \"k.cl\"\n#line 2147483647 \"" + std::string(999, 'a') + "\"\n";
  EXPECT_EQ(RestoreLineNumbers("<kernel>:4:1: a <kernel>:x: <kernel>:0:", source),
            "k.cl:2147483648:1: a <kernel>:x: <kernel>:0:");
}

}  // namespace
}  // namespace hone
