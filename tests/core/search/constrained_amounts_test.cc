#include "core/search/constrained_amounts.h"

#include <cmath>

#include "gmock/gmock.h"
#include "tests/core/search/synthetic.h"

namespace hone {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;

size_t CountIn(const std::vector<std::string>& constraints) {
  const Space space = MakeSpace(
      {{"a", "[1, 2, 4]"}, {"b", "[1, 2, 4]"}, {"c", "[0, 8]"}, {"only", "[2]"}}, constraints);
  return ConstrainedAmounts(space).size();
}

TEST(ConstrainedAmounts, FindsArithmeticOnSeveralParametersWhereverItStands) {
  EXPECT_EQ(CountIn({"2 <= a * b <= 8"}), 1);
  EXPECT_EQ(CountIn({"c == 0 or not a * b + c > 16"}), 1);
  EXPECT_EQ(CountIn({"a * b in (2, 4) and a + b < 9"}), 2);
  EXPECT_EQ(CountIn({"8 % (a * b) == 0"}), 1);
}

TEST(ConstrainedAmounts, LeavesOutWhatMeasuresNothingNew) {
  EXPECT_EQ(CountIn({}), 0);
  EXPECT_EQ(CountIn({"a * only <= 4", "a <= b", "b % a == 0"}), 0);
  EXPECT_EQ(CountIn({"a * b <= 8", "4 * b * a * only < 100"}), 1);
  EXPECT_EQ(CountIn({"a * b == 4"}), 0);
}

TEST(ConstrainedAmounts, LeavesOutWhatHasNoLogarithm) {
  EXPECT_EQ(CountIn({"a * c < 99", "a - b < 3", "c == 0 or 8 * a // c < 9"}), 0);
  EXPECT_EQ(CountIn({"len([a * b * k for k in range(a)]) > 0"}), 0);
}

TEST(ConstrainedAmounts, NeverReadsAList) {
  const expr::Value table(expr::List{expr::Value(1), expr::Value(2)});
  const auto count_in = [&](const std::string& text) {
    const auto test = expr::Expression::Parse(text, {"fixed", "a", "b"}, {}, {{"constant", table}});
    const std::vector<Parameter> parameters = {{"a", table.as_list()}, {"b", table.as_list()}};
    return ConstrainedAmounts(Space::Build("s", parameters, {{*test, "test"}}, {table}).value())
        .size();
  };
  EXPECT_EQ(count_in("a * max(b, 1) < 9"), 1);
  EXPECT_EQ(count_in("a * max(fixed) * b < 9"), 0);
  EXPECT_EQ(count_in("a * max(constant) * b < 9"), 0);
}

TEST(ConstrainedAmounts, KeepsFewOfMany) {
  std::vector<std::string> constraints;
  for (int k = 1; k < 200; ++k) constraints.push_back("a * b + " + std::to_string(k) + " > 0");
  EXPECT_EQ(CountIn(constraints), 12);
}

TEST(ConstrainedAmounts, ScalesLogarithmsToTheSpace) {
  const ConstrainedAmounts amounts(
      MakeSpace({{"a", "[1, 2, 4]"}, {"b", "[1, 2, 4]"}}, {"2 <= a * b <= 8"}));
  const expr::Value one(1), two(2), four(4), name("x");
  EXPECT_THAT(amounts.Measure({&one, &two}), ElementsAre(DoubleNear(0, 1e-9)));
  EXPECT_THAT(amounts.Measure({&two, &two}), ElementsAre(DoubleNear(0.5, 1e-9)));
  EXPECT_THAT(amounts.Measure({&two, &four}), ElementsAre(DoubleNear(1, 1e-9)));
  EXPECT_THAT(amounts.Measure({&two, nullptr}), ElementsAre(IsNan()));
  EXPECT_THAT(amounts.Measure({&two, &name}), ElementsAre(IsNan()));
}

}  // namespace
}  // namespace hone
