#include "core/space/space.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/results.h"

namespace hone {
namespace {

using expr::Expression;
using expr::Value;
using Lists = std::vector<std::pair<std::string, std::string>>;

// Constraints may use the size n, which is 2**20.
absl::StatusOr<Space> Build(const Lists& lists, const std::vector<std::string>& tests) {
  std::vector<std::string> names = {"n"};
  std::vector<Parameter> parameters;
  for (const auto& [name, text] : lists) {
    names.push_back(name);
    parameters.push_back({name, Must(Must(Expression::Parse(text, {})).Evaluate({})).as_list()});
  }
  std::vector<Constraint> constraints;
  constraints.reserve(tests.size());
  for (const std::string& text : tests) {
    constraints.push_back({Must(Expression::Parse(text, names)), "w.toml:3"});
  }
  return Space::Build("s", std::move(parameters), constraints, {Value(1 << 20)});
}

Lists Digits(int count, const std::string& values) {
  Lists lists;
  for (int k = 0; k < count; ++k)
    lists.emplace_back(std::string(1, static_cast<char>('A' + k)), values);
  return lists;
}

TEST(Space, DefaultIsTheFirstValidInTheOrderWritten) {
  const Space space = Must(Build({{"A", "[8, 4, 2]"}, {"S", "['x', 'y']"}, {"B", "[5, 3]"}},
                                 {"A * B < 16", "S == 'y' or A == 2"}));
  EXPECT_EQ(space.ToParams(space.First()), (Params{{"A", "4"}, {"B", "3"}, {"S", "y"}}));
  EXPECT_EQ(space.At(0), space.First());
}

TEST(Space, HoldsExactlyWhatBruteForceFinds) {
  Rng rng(3);
  const std::vector<std::string> pool = {
      "A + B > 4", "C % 2 == 0",      "A * D < 9 and B != C", "D >= B", "(A + B + C) % 3 == 1",
      "A != 2",    "n % (D + 1) == 0"};
  for (int round = 0; round < 40; ++round) {
    std::vector<std::string> tests;
    std::string all = "True";
    for (const std::string& test : pool) {
      if (rng() % 3 == 0) all += " and " + tests.emplace_back(test);
    }
    const Space space = Must(Build(Digits(4, "range(5)"), tests));
    const Expression oracle = Must(Expression::Parse(all, {"n", "A", "B", "C", "D"}));
    std::set<SpaceChoice> expected;
    for (uint32_t code = 0; code < 625; ++code) {
      const SpaceChoice choice = {code / 125, code / 25 % 5, code / 5 % 5, code % 5};
      expr::List slots = {Value(1 << 20)};
      for (const uint32_t digit : choice) slots.emplace_back(int64_t{digit});
      if (Must(oracle.Evaluate(slots)).Truth()) expected.insert(choice);
      ASSERT_EQ(space.Contains(choice), expected.contains(choice)) << all;
    }
    std::set<SpaceChoice> listed;
    for (int k = 0; k < space.size(); ++k) listed.insert(space.At(k));
    ASSERT_EQ(listed, expected) << all;
    ASSERT_TRUE(expected.empty() || space.First() == *expected.begin()) << all;
  }
}

TEST(Space, FindsFewCandidatesAmongATrillionPairs) {
  const Space space = Must(Build({{"LS", "range(1, 2**20 + 1)"}, {"WPT", "range(1, 2**20 + 1)"}},
                                 {"n % WPT == 0", "(n // WPT) % LS == 0"}));
  EXPECT_TRUE(space.listed());
  EXPECT_EQ(space.size(), 231);
}

TEST(Space, CountsUnlinkedParametersWithoutListingThem) {
  const Space space = Must(Build(Digits(12, "range(10)"), {"A < B", "K != 3"}));
  EXPECT_EQ(space.size(), 45 * 9 * 1e9);
  EXPECT_TRUE(space.Contains(space.At(400'000'000'000)));
  EXPECT_LT(space.memory_bytes(), 10'000);
}

TEST(Space, SamplesWhatIsTooLargeToList) {
  const Space space = Must(Build(Digits(10, "range(10)"), {"(A+B+C+D+E+F+G+H+I+J) % 10 == 7"}));
  EXPECT_FALSE(space.listed());
  EXPECT_NEAR(space.size(), 1e9, 1e8);
  EXPECT_THAT(space.First(), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 0, 7));
  Rng rng(1);
  std::set<SpaceChoice> drawn;
  for (int k = 0; k < 200; ++k) EXPECT_TRUE(space.Contains(*drawn.insert(space.Sample(rng)).first));
  EXPECT_EQ(drawn.size(), 200);
}

TEST(Space, RefusesWhatIsTooSparseToSample) {
  EXPECT_THAT(ErrorOf(Build(Digits(4, "range(2000)"), {"A * B * C * D == 1999**4 - 1"})),
              HasSubstr("A, B, C, D is too large to list and too sparse to sample"));
}

TEST(Space, NamesTheConstraintThatEmptiedIt) {
  const Lists lists = Digits(2, "[1, 2, 3]");
  EXPECT_THAT(Must(Build(lists, {"A > 1", "A + B < 3", "B > 0"})).why_empty(),
              HasSubstr("w.toml:3: constraint \"A + B < 3\""));
  EXPECT_THAT(Must(Build(lists, {"A > 1", "A < 2"})).why_empty(), HasSubstr("\"A < 2\""));
  EXPECT_THAT(Must(Build(lists, {"n < 5"})).why_empty(), HasSubstr("\"n < 5\""));
  EXPECT_THAT(Must(Build({{"A", "[]"}}, {})).why_empty(), HasSubstr("A has no values"));
}

TEST(Space, ReportsAFailingConstraintUnlessAnotherGuardsIt) {
  const Lists lists = Digits(2, "[0, 1, 2]");
  EXPECT_THAT(ErrorOf(Build(lists, {"n % A == 0"})),
              AllOf(HasSubstr("division by zero"), HasSubstr("A=0")));
  EXPECT_EQ(Must(Build(lists, {"A * B > 0 and n % A == 0"})).size(), 4);
}

TEST(Space, SpacesShareOneLimit) {
  const Space space = Must(Build(Digits(2, "range(300)"), {"A != B"}));
  const int64_t fit = kMaxSpaceBytes / space.memory_bytes();
  EXPECT_GT(space.build_steps(), 300 * 299);
  EXPECT_EQ(ErrorOf(CheckCost(std::vector(fit, space))), "no error");
  EXPECT_THAT(ErrorOf(CheckCost(std::vector(fit + 1, space))), HasSubstr("limit of 512 MiB"));
  EXPECT_THAT(ErrorOf(CheckCost(std::vector(kMaxSpaceSteps / space.build_steps() + 1, space))),
              HasSubstr("limit of 1073741824 steps"));
}

TEST(Space, FindsAChoiceByItsTexts) {
  const Space space = Must(Build({{"A", "[1, 1.0, 1e-9, 'float4']"}, {"B", "[2, 3]"}}, {"B > 2"}));
  for (int k = 0; k < 4; ++k) EXPECT_EQ(space.Find(space.ToParams(space.At(k))), space.At(k));
  EXPECT_EQ(space.Find({{"A", "1"}, {"B", "2"}}), std::nullopt);
  EXPECT_EQ(space.Find({{"A", "1"}}), std::nullopt);
}

TEST(Space, WithoutParametersHasOneCandidate) { EXPECT_EQ(Must(Build({}, {})).size(), 1); }

}  // namespace
}  // namespace hone
