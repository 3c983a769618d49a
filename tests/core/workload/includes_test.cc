#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/workload/source/inliner.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

using ::testing::Not;
using Texts = std::map<std::string, std::string>;

std::string InlinedText(const Texts& texts, Repeats repeats = Repeats::kKept) {
  Files files(Bundle{.files = texts});
  return Must(InlineIncludes(files, "k.cl", repeats));
}

// Runs the C preprocessor on k.cl among these files, and returns the output's words, or "error".
std::string Preprocessed(const Texts& texts, const std::string& options = "") {
  const std::string folder = absl::StrCat(testing::TempDir(), "hone-includes-", getpid());
  std::filesystem::create_directories(folder);
  for (const auto& [path, text] : texts) std::ofstream(folder + "/" + path) << text << "\n";
  const std::string command = absl::StrCat("cd '", folder, "' && " HONE_CC " -E -P -w -xc ",
                                           options, " k.cl > out 2> errors");
  const bool passed = std::system(command.c_str()) == 0;  // NOLINT
  const std::string out = passed ? Must(ReadFile(folder + "/out", 1 << 26)) : "error";
  std::filesystem::remove_all(folder);
  return absl::StrJoin(absl::StrSplit(out, absl::ByAnyChar(" \n"), absl::SkipEmpty()), " ");
}

void ExpectSameMeaning(const Texts& texts, const std::string& options = "") {
  const std::string meant = Preprocessed(texts, options);
  ASSERT_NE(meant, "error");
  for (const Repeats repeats : {Repeats::kKept, Repeats::kDropped}) {
    EXPECT_EQ(Preprocessed({{"k.cl", InlinedText(texts, repeats)}}, options), meant)
        << options << testing::PrintToString(texts);
  }
}

// Returns headers that each include all earlier ones, the last first. In `opening`, @ is the guard.
Texts Layers(int count, const std::string& opening, const std::string& closing) {
  Texts texts;
  for (int k = 0; k < count; ++k) {
    std::string& text = texts[absl::StrCat("h", k)];
    text = absl::StrReplaceAll(opening, {{"@", absl::StrCat("H", k)}});
    for (int inner = k; inner-- > 0;) absl::StrAppend(&text, "#include \"h", inner, "\"\n");
    absl::StrAppend(&text, "body", k, "\n", closing);
  }
  return texts;
}

TEST(Inliner, ASourceMayIncludeItselfUnderOtherMacros) {
  ExpectSameMeaning({{"k.cl",
                      "#ifndef T\n#define T float\n#include \"k.cl\"\n#undef T\n#define T int\n"
                      "#include \"k.cl\"\nkernel\n#else\nT f(T);\n#endif"}});
}

TEST(Inliner, ASelfInclusionMayEndByAMacrosValue) {
  const Texts texts = {{"k.cl",
                        "#if !defined(N)\n#define N 1\n#elif N == 1\n#undef N\n#define N 2\n"
                        "#else\n#undef N\n#define N 3\n#endif\n"
                        "step N\n#if N < LAST\n#include \"k.cl\"\n#endif"}};
  ExpectSameMeaning(texts, "-DLAST=1");
  ExpectSameMeaning(texts, "-DLAST=3");
  EXPECT_EQ(Preprocessed({{"k.cl", InlinedText(texts)}}, "-DLAST=4"), "error");
}

TEST(Inliner, AnEndlessSelfInclusionFailsTheBuildWithItsCause) {
  const std::string text = InlinedText({{"k.cl", "x\n#include \"k.cl\"\n#include \"k.cl\""}});
  EXPECT_THAT(text, HasSubstr("#error \"k.cl\" includes itself too deeply"));
  EXPECT_LT(text.size(), 1 << 20);
}

TEST(Inliner, HeadersMayIncludeEachOtherOutsideTheirGuards) {
  ExpectSameMeaning({{"k.cl", "#include \"a\""},
                     {"a", "#include \"b\"\n#ifndef A\n#define A\na\n#endif"},
                     {"b", "#ifndef B\n#define B\n#include \"a\"\nb\n#endif"}});
}

TEST(Inliner, AHeaderWithoutALastingGuardIsReadEachTime) {
  ExpectSameMeaning(
      {{"k.cl",
        "#define X(v) a v\n#include \"list\"\n#undef X\n#define X(v) b v\n"
        "#include \"list\"\n#include \"g\"\n#undef G\n#include \"g\"\n#include \"g\""},
       {"list", "X(1) X(2)"},
       {"g", "#ifndef G\n#define G\ng\n#endif"}});
}

TEST(Inliner, PragmaOnceHoldsOnlyWhereItIsReached) {
  const Texts texts = {{"k.cl", "#include \"h\"\n#include \"h\""},
                       {"h", "#ifdef ONCE\n#pragma once\n#endif\nh"}};
  ExpectSameMeaning(texts);
  ExpectSameMeaning(texts, "-DONCE");
}

TEST(Inliner, AnIncludeThatCannotBeReadFailsOnlyTheBuildsThatReachIt) {
  for (const std::string target : {"HEADER", "\"../cuda.h\"", "</no/such.h>"}) {
    const Texts texts = {{"k.cl", "#ifdef CUDA\n#include " + target + "\n#endif\nk"}};
    ExpectSameMeaning(texts);
    EXPECT_THAT(InlinedText(texts), AllOf(HasSubstr("\n#error "), Not(HasSubstr("#include"))));
  }
}

TEST(Inliner, RepeatsThatAGuardEmptiesTakeNoRoom) {
  for (Texts texts :
       {Layers(18, "#ifndef @\n#define @\n", "#endif"),
        Layers(18, "// Why.\n#if !defined(@)\n#define @ 1\n", "#endif // Done."),
        Layers(18, "#if _MSC_VER\n#pragma once\n#endif\n#ifndef @\n#define @\n", "#endif"),
        Layers(18, "#pragma once\n", "")}) {
    texts["k.cl"] = "#if A\n#include \"h16\"\n#endif\n#if B\n#include \"h17\"\n#endif\nk";
    for (const char* options : {"-DA", "-DB", "-DA -DB"}) ExpectSameMeaning(texts, options);
    EXPECT_LT(InlinedText(texts).size(), 64 << 10);
  }
}

TEST(Inliner, RepeatsDoNotCountTowardsTheLimitForAllStrategies) {
  Bundle bundle = Edited({{"lib/scale.h", "h11"}});
  bundle.files.merge(
      Layers(12, "#ifndef @\n#define @\n//" + std::string(700, '.') + "\n", "#endif"));
  for (int k = 0; k < 12; ++k) {
    absl::StrAppend(&bundle.files["workload.toml"], "[[strategies]]\nname = 's", k, "'\n",
                    "source = 'fast.cl'\nlaunches = [{kernel = 'k', global = [1], args = []}]\n");
  }
  const auto study = Must(MakeStudy(bundle));
  EXPECT_GT(study->workload().strategies[0].source.size() * 13, 16 << 20);
}

TEST(Inliner, RandomHeadersMeanWhatTheyMeanToAPreprocessor) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    Texts texts = {{"k.cl", "#include \"0\"\n#undef G1\n#include \"1\"\n#include \"2\"\n"}};
    for (int k = 0; k < 5; ++k) {
      const unsigned style = random() % 4;
      std::string& text = texts[absl::StrCat(k)];
      if (style == 0) text = "#pragma once\n";
      if (style > 1) text = absl::StrCat("#ifndef G", k, "\n#define G", k, "\n");
      for (int part = 0; part < 2; ++part) {
        // A header without a guard includes only later ones, or the recursion might not end.
        const unsigned inner = style == 1 ? k + 1 : random() % 5;
        const std::string include = absl::StrCat("#include \"", inner, "\"\n");
        const std::array forms = {include, "#ifdef P\n" + include + "#undef P\n#endif\n",
                                  "#if Q\n#define P\n#else\n" + include + "#endif\n"};
        absl::StrAppend(&text, forms[random() % 3], "word", k, part, "\n");
      }
      if (style > 1) text += "#endif\n";
    }
    texts["5"] = "last";
    ExpectSameMeaning(texts, std::array{"", "-DP", "-DQ", "-DP -DQ"}[round % 4]);
  }
}

// Stored trials' keys hash this text.
TEST(Inliner, KeepsTheTextOfGuardedRepeatsAndCycles) {
  const std::string header =
      "#line 1 \"a\"\n#ifndef A\n#define A\n\n#line 3 \"a\"\n\n#endif\n#line 5 \"a\"\n";
  EXPECT_EQ(
      InlinedText({{"k.cl", "#include \"a\"\n#include \"a\""},
                   {"a", "#ifndef A\n#define A\n#include \"a\"\n#endif"}}),
      "#line 1 \"k.cl\"\n\n" + header + "#line 1 \"k.cl\"\n\n\n" + header + "#line 2 \"k.cl\"\n\n");
}

}  // namespace
}  // namespace hone
