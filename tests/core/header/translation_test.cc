// Tests that the exported header's C computes the same plans as a Study.

#include <array>
#include <set>

#include "absl/strings/str_format.h"
#include "tests/core/header/exported.h"

namespace hone {
namespace {

using ::testing::Not;

int64_t RandomSize(Rng& rng, int64_t tuned) {
  const auto bits = static_cast<int>(rng() % 16 == 0 ? rng() % 64 : rng() % 13);
  const auto any = static_cast<int64_t>(rng() & ((uint64_t{1} << bits) - 1));
  return std::array{tuned, any, any & ~int64_t{7}}[rng() % 3];
}

TEST(Translation, MatchesTheBuiltInWorkloads) {
  Rng rng(1);
  std::vector<ExportedStudy> winners;
  std::vector<std::vector<Sizes>> sizes;
  std::set<std::filesystem::path> folders;
  for (const auto& entry : std::filesystem::directory_iterator(HONE_SOURCE_DIR "/kernels")) {
    if (std::filesystem::exists(entry.path() / kManifestName)) folders.insert(entry.path());
  }
  for (const std::filesystem::path& folder : folders) {
    Files files = Files::OnDisk(folder);
    const std::shared_ptr<const Workload> workload = Must(ReadManifest(files));
    v1::Device device = DeviceNamed("");
    if (!Runs(device, workload->language)) continue;
    device.set_type(v1::DEVICE_TYPE_ACCELERATOR);  // Admits the CPUs' strategies and the GPUs'.
    const auto study = Must(Study::Create(workload, {}, device));
    for (const Space& space : study->spaces()) {
      if (space.empty()) continue;
      device.set_name(space.name());
      winners.push_back(
          {workload, study->sizes(), device, space.name(), space.ToParams(space.Sample(rng))});
      std::vector<Sizes>& asked = sizes.emplace_back(30, study->sizes());
      for (size_t k = 1; k < asked.size(); ++k) {
        for (auto& [name, value] : asked[k]) value = RandomSize(rng, value);
      }
    }
  }
  EXPECT_GT(ExpectSamePlans(winners, sizes), 10 * std::ssize(winners));
  EXPECT_THAT(Must(WriteHeader(winners, "hone")), Not(HasSubstr("only its tuned sizes")));
}

// One strategy: an argument, the list and the winning value of its parameter P, and a constraint.
// The expressions may use X and Y, which are differences of sizes and so can be negative.
struct Case {
  std::string argument = "int(0)";
  std::string list = "[1]";
  std::string value = "1";
  std::string constraint = "True";
};

// Returns a winner at X = 6, Y = 3 for each case.
std::vector<ExportedStudy> WinnersOf(const std::vector<Case>& cases) {
  Bundle bundle = Edited({{"n = 1000", "a = 6\nb = 0\nc = 3\nd = 0"},
                          {"\"n\"", "1"},
                          {"8 * n", "1"},
                          {"int(n)", "int(1)"}});
  for (size_t k = 0; k < cases.size(); ++k) {
    const std::string strategy = absl::StrFormat(
        "[[strategies]]\nname = 's%d'\nsource = 'fast.cl'\nconstraints = [\"%s\"]\n"
        "params = {P = \"%s\"}\nlaunches = [{kernel = 'k', global = [1], args = [\"%s\"]}]\n",
        k, cases[k].constraint, cases[k].list, cases[k].argument);
    bundle.files[kManifestName] +=
        absl::StrReplaceAll(strategy, {{"X", "(a - b)"}, {"Y", "(c - d)"}});
  }
  const auto workload = ReadWorkload(bundle);
  std::vector<ExportedStudy> winners;
  for (size_t k = 0; k < cases.size(); ++k) {
    const std::string device = absl::StrCat(cases[k].argument, cases[k].list, cases[k].constraint);
    winners.push_back({workload,
                       workload->default_sizes,
                       DeviceNamed(device),
                       absl::StrCat("s", k),
                       {{"P", cases[k].value}}});
  }
  return winners;
}

std::vector<Sizes> EdgeSizes(Rng& rng) {
  const auto draw = [&]() -> int64_t {
    constexpr std::array<int64_t, 12> kEdges = {
        0, 1, 2, 63, 64, 127, 128, 255, 65520, 3037000500, (int64_t{1} << 53) + 1, INT64_MAX};
    if (rng() % 3 == 0) return kEdges[rng() % kEdges.size()];
    return rng() % 2 == 0 ? static_cast<int64_t>(rng() % 9) : RandomSize(rng, 0);
  };
  std::vector<Sizes> all = {{{"a", 0}, {"b", INT64_MAX}, {"c", 0}, {"d", 1}}};
  while (all.size() < 100) {
    all.push_back({{"a", draw()},
                   {"b", rng() % 3 == 0 ? draw() : 0},
                   {"c", draw()},
                   {"d", rng() % 3 == 0 ? draw() : 0}});
  }
  return all;
}

TEST(Translation, GivesEveryOperatorPythonsMeaning) {
  std::vector<Case> cases;
  for (const char* op : {"+", "-", "*", "//", "%", "**", "<<", ">>", "&", "|", "^"}) {
    cases.push_back({absl::StrCat("long((X - 1) ", op, " Y)")});
  }
  for (const char* op : {"+", "-", "*", "/", "//", "%", "**"}) {
    cases.push_back({absl::StrCat("double((X / 7) ", op, " (Y / 3) + 0.0)")});
  }
  for (const char* argument :
       {"long(ceil_div(X - 1, Y))",
        "long(round_up(X, Y))",
        "long(abs(X - 1))",
        "double(abs(X / 2))",
        "double(X ** Y)",
        "long(X ** 3)",
        "long(2 ** c)",
        "long(int(X * 1.5))",
        "double(float(-X))",
        "long((X < Y) + 2 * (X <= Y) + 4 * (X > Y) + 8 * (X >= Y) + 16 * (X == Y) + 32 * (X != Y))",
        "long((X < float(X)) + 2 * (float(X) < X) + 4 * (X == float(X)))",
        "long((X * 1e308 - X * 1e308 != 0) + 2 * (X < 1e308 * 10))",
        "long(0 < Y <= 12 // Y < X)",
        "long(Y and X // Y)",
        "long(not Y or X % Y)",
        "long(P and X or 0 or Y)",
        "long(X // Y if Y else -1)",
        "long(X if P else 1 // 0)",
        "long(X if X > 2 else 1 // 0)",
        "double(min(X, Y / 2, 5) // 2)",
        "long(max(X, Y) & 7)",
        "long(max([X, Y] + [4]))",
        "long(min([k for k in (9, 2, 6) if k >= X]))",
        "long((X in (1, 2.0, 'a', Y)) + 2 * (Y not in range(3)))",
        "long([5, X, 7, 12 // X][Y])",
        "long(len([k for k in range(1, 9) if X % k == 0]))",
        "long(list([k * X for k in range(9) if k != X])[Y])",
        "long(len([] if 6 // Y else [X]))",
        "long(('a' if X > 3 else '') == ('a' if Y else 0))",
        "long(not ('a' if X > 3 else ''))",
        "long(X + len(device.vendor) * device.compute_units)",
        "char(X)",
        "uchar(X)",
        "short(X)",
        "ushort(X)",
        "int(X / 2)",
        "uint(X)",
        "ulong(X)",
        "half(X)",
        "half(X / 2 ** (c % 40))",
        "float(X / 3)",
        "local(X / 2)"}) {
    cases.push_back({argument});
  }
  cases.push_back({.list = "[X]", .value = "6"});
  cases.push_back({.list = "[X / 2 if Y > 2 else X // 2]", .value = "3.0"});
  cases.push_back({.list = "[X % 2 == 0]"});
  cases.push_back({.list = "[w for w in (1, 2, 4) if X % w == 0]", .value = "2"});
  cases.push_back({.list = "['float2' if X % 2 == 0 else 'float']", .value = "float2"});
  cases.push_back({.list = "[1, 2] if X > Y else [2, 12 // Y]"});
  cases.push_back({.argument = "long(X + (P == '4'))", .list = "['4']", .value = "4"});
  cases.push_back({.constraint = "Y != 0 and X % Y == P - 1 and device.type == 'gpu'"});
  Rng rng(2);
  const std::vector<ExportedStudy> winners = WinnersOf(cases);
  std::vector<std::vector<Sizes>> sizes;
  while (sizes.size() < winners.size()) sizes.push_back(EdgeSizes(rng));
  EXPECT_GT(ExpectSamePlans(winners, sizes, "-lm"), 40 * std::ssize(winners));
}

TEST(Translation, KeepsWhatHasNoCFormToItsTunedSizes) {
  const std::vector<ExportedStudy> winners =
      WinnersOf({{.list = "range(1, X)"}, {.constraint = "[X] != [Y]"}, {"int(len(range(X)))"}});
  const Sizes other = {{"a", 7}, {"b", 0}, {"c", 3}, {"d", 0}};
  std::vector<Query> queries;
  std::vector<std::string> expected;
  for (const ExportedStudy& winner : winners) {
    queries.push_back({"scale", winner.sizes, winner.device.name()});
    expected.push_back(WinnerAt(winner, winner.sizes).value());
    queries.push_back({"scale", other, winner.device.name()});
    expected.push_back(ReferenceAt(winner, other));
  }
  EXPECT_EQ(AskHeader(winners, queries), expected);
  EXPECT_THAT(Must(WriteHeader(winners, "hone")),
              AllOf(HasSubstr("only its tuned sizes"), HasSubstr("range(1, (a - b))")));
}

}  // namespace
}  // namespace hone
