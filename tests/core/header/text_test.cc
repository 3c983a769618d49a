// Tests that the exported header is valid, portable C and C++.

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "tests/core/header/exported.h"

namespace hone {
namespace {

constexpr const char* kAwkward = "\"q\" \\ ?\?/ ?\?\?) */ /* é1 $ @ %s hone_ HONE_ \\";

// Returns winners whose workloads have colliding names, sizes that C reserves, and awkward, long
// text.
std::vector<ExportedStudy> AwkwardWinners() {
  std::vector<ExportedStudy> winners;
  for (const std::string name : {"a-b", "a_b", "a_b", kAwkward, "int"}) {
    auto workload = std::make_shared<Workload>(
        *ReadWorkload(Edited({{"n = 1000", "NULL = 1\nclass = 2\nsize_class = 3\nint64_t = 4"},
                              {"\"n\"", "'class'"},
                              {"8 * n", "1"},
                              {"int(n)", "int(NULL + 10 * size_class)"}})));
    workload->name = name;
    workload->id = absl::StrCat(winners.size());
    Strategy& strategy = workload->strategies[0];
    strategy.name = absl::StrCat(kAwkward, winners.size());
    for (int k = 0; k < 150; ++k) absl::StrAppend(&strategy.options, kAwkward, "\t\x7f");
    strategy.source = absl::StrCat("// once\n", strategy.options, "\n", kAwkward);
    strategy.parameters[0].values = expr::List{expr::Value(std::string(300, '?'))};
    winners.push_back({workload,
                       workload->default_sizes,
                       DeviceNamed(kAwkward),
                       strategy.name,
                       {{"WG", std::string(300, '?')}}});
  }
  return winners;
}

TEST(Text, KeepsAwkwardNamesAndSourcesIntact) {
  std::vector<ExportedStudy> winners = AwkwardWinners();
  const Sizes sizes = winners[0].sizes;
  const auto sizeless = ReadWorkload(
      Edited({{"n = 1000", ""}, {"\"n\"", "8"}, {"8 * n", "1"}, {"int(n)", "int(8)"}}));
  winners.push_back({sizeless, {}, DeviceNamed("gpu"), "fast", {{"WG", "32"}}});
  EXPECT_THAT(AskHeader(winners, {{"a_b_3", sizes, kAwkward},
                                  {"a_b", sizes, kAwkward},
                                  {"a_b_2", sizes, kAwkward},
                                  {"int", sizes, kAwkward},
                                  {"scale", {}}}),
              ElementsAre(WinnerAt(winners[0], sizes), WinnerAt(winners[1], sizes),
                          WinnerAt(winners[2], sizes), WinnerAt(winners[4], sizes),
                          WinnerAt(winners[5], {})));
}

TEST(Text, IsRepeatablePortableAndHoldsASourceOnce) {
  const std::string text = Must(WriteHeader(AwkwardWinners(), "hone"));
  EXPECT_EQ(text, Must(WriteHeader(AwkwardWinners(), "hone")));
  EXPECT_EQ(text.find("// once"), text.rfind("// once"));
  EXPECT_TRUE(std::ranges::all_of(text, absl::ascii_isascii));
  for (const absl::string_view line : absl::StrSplit(text, '\n')) ASSERT_LT(line.size(), 4095);
}

TEST(Text, LinksFromCAndCppBesideOtherHeaders) {
  const TemporaryFolder folder;
  folder.Write("one.h", Must(WriteHeader(AwkwardWinners(), "one")));
  folder.Write("two.h", Must(WriteHeader(AwkwardWinners(), "Two_2")));
  folder.Write("none.h", Must(WriteHeader({}, "hone")));
  const std::string includes =
      "#include \"one.h\"\n#define CL_TARGET_OPENCL_VERSION 120\n#include <CL/cl.h>\n"
      "#include \"one.h\"\n#include \"two.h\"\n#include \"two.h\"\n#include \"none.h\"\n";
  folder.Write("c.c", includes + R"(int Ask(void) {
    one_runner runner;
    const one_int_sizes sizes = {.size_class = 1, .size_class_2 = 1, .size_NULL = 1, .size_int64_t = 1};
    return one_int_plan(NULL, sizes, ONE_CHECKED_ONLY, &runner.plan) == ONE_OK;
  }
)");
  folder.Write("cpp.cc", includes + R"(extern "C" int Ask();
  int main() {
    Two_2_plan plan;
    return Ask() && Two_2_int_plan("", {1, 1, 1, 1}, TWO_2_ALLOW_UNCHECKED, &plan) == TWO_2_OK ? 0 : 1;
  }
)");
  folder.Run(absl::StrCat(HONE_CC, kStrictFlags, "-std=c99 -O2 -c c.c && ", HONE_CXX, kStrictFlags,
                          "-std=c++11 cpp.cc c.o && ./a.out"));
  folder.Run(absl::StrCat("command -v clang-19 || exit 0; clang-19", kStrictFlags,
                          "-std=c99 -fsyntax-only c.c && clang++-19", kStrictFlags,
                          "-std=c++20 -fsyntax-only cpp.cc"));
}

TEST(Text, RefusesAPrefixThatIsNoIdentifier) {
  for (const char* prefix : {"", "1st", "a-b", "é"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(WriteHeader({}, prefix).status())) << prefix;
  }
}

}  // namespace
}  // namespace hone
