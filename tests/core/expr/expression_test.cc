#include "core/expr/expression.h"

#include <functional>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "core/expr/block.h"
#include "core/expr/work_limit.h"
#include "tests/support/results.h"

namespace hone::expr {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

// Evaluates `text` with n = 12 and i = `i`, and returns the value's text or the error's message.
std::string Eval(const std::string& text, int64_t i = 5) {
  const auto parsed = Expression::Parse(text, {"n", "i"}, Expression::Randomness::kAllowed);
  if (!parsed.ok()) return ErrorOf(parsed);
  const auto value = parsed->Evaluate({Value(12), Value(i)}, {.seed = 7, .index = i});
  return value.ok() ? value->Text() : ErrorOf(value);
}

void ExpectValues(const Cases& cases) {
  for (const auto& [text, value] : cases) EXPECT_EQ(Eval(text), value) << text;
}

void ExpectErrors(const Cases& cases) {
  for (const auto& [text, error] : cases) EXPECT_THAT(Eval(text), HasSubstr(error));
}

TEST(Expression, DividesAsPythonDoes) {
  ExpectValues({{"7 / 2", "3.5"},
                {"8 / 2", "4.0"},
                {"-7 // 2", "-4"},
                {"7 // -2", "-4"},
                {"-7 % 3", "2"},
                {"7 % -3", "-2"},
                {"7.5 // 2", "3.0"},
                {"-7.5 % 2", "0.5"},
                {"32 % ((8 * 8) / 8) == 0", "1"},
                {"ceil_div(7, 2)", "4"},
                {"ceil_div(-7, 2)", "-3"},
                {"round_up(n, 5)", "15"}});
}

TEST(Expression, BindsAsPythonDoes) {
  ExpectValues({{"-2**2", "-4"},
                {"2**3**2", "512"},
                {"2**-1", "0.5"},
                {"10 - 4 - 3", "3"},
                {"1 + 2 * 3 << 1", "14"},
                {"6 & 3 | 8", "10"},
                {"not 1 == 2", "1"},
                {"1 if 0 else 2 if 0 else 3", "3"},
                {"32 <= n * 4 <= 48", "1"},
                {"3 > 2 > 2", "0"}});
}

TEST(Expression, ShortCircuits) {
  ExpectValues({{"0 and 1 // 0", "0"},
                {"n or 1 // 0", "12"},
                {"1 // 0 if False else 4", "4"},
                {"2 < 1 < 1 // 0", "0"}});
}

TEST(Expression, KeepsIntegersExact) {
  ExpectValues({{"2**62 + 1", "4611686018427387905"},
                {"2**53 + 1 == 2.0**53", "0"},
                {"(-2)**63", "-9223372036854775808"},
                {"(-2)**63 % -1", "0"},
                {"0x10 + 1_000", "1016"}});
  for (const char* text : {"2**63", "2**62 + 2**62", "(-2)**63 // -1", "1 << 63", "int(1e30)",
                           "abs((-2)**63)", "round_up(2**62 + 1, 2**62)", "9**9**9"}) {
    EXPECT_THAT(Eval(text), HasSubstr("overflows 64 bits")) << text;
  }
}

TEST(Expression, WritesFloatsShortestAndWithAPointOrExponent) {
  ExpectValues({{"1e-9", "1e-09"},
                {"2.", "2.0"},
                {".5", "0.5"},
                {"1e5", "100000.0"},
                {"1e16", "1e+16"},
                {"0.1 + 0.2", "0.30000000000000004"}});
}

TEST(Expression, BuildsLists) {
  ExpectValues({{"len([1, 2, 4, 8, 16] + list(range(32, 1024+1, 32)))", "37"},
                {"[1] + [2 * i for i in range(1, 4)]", "[1, 2, 4, 6]"},
                {"[d for d in range(1, n + 1) if n % d == 0]", "[1, 2, 3, 4, 6, 12]"},
                {"[k for k in [j * j for j in range(3)]]", "[0, 1, 4]"},
                {"range(5, 0, -2)", "[5, 3, 1]"},
                {"range(3, 3)", "[]"},
                {"[4, 5][-1]", "5"},
                {"max([3, 9]) + min(n, 2.5)", "11.5"},
                {"n in (6, 12)", "1"},
                {"'b' not in ['a', \"c\"]", "1"},
                {"'fp' in 'cl_khr_fp64'", "1"}});
}

TEST(Expression, NamesTheCauseOfAnError) {
  ExpectErrors({{"N + 1", R"(unknown name "N"; did you mean "n"?)"},
                {"ceildiv(n, 2)", R"(did you mean "ceil_div"?)"},
                {"n > 1 && n < 9", R"(write "and")"},
                {"n = 3", R"(write "==")"},
                {"(n", "expected \")\" but found the end"},
                {"", "expected a value"},
                {"2.0f", "not a number"},
                {"'a", "closing quote"},
                {"n % 0", "division by zero"},
                {"'a' + 1", "a string and an integer"},
                {"[1][1]", "outside a list"},
                {"min([])", "empty list"},
                {"abs(1, 2)", "cannot take 2 arguments"},
                {"n × 2", "unexpected character \"×\""},
                {"[x for", "expected a name"}});
  EXPECT_THAT(ErrorOf(Expression::Parse("uniform(0, 1)", {})), HasSubstr("only in a fill"));
}

TEST(Expression, RefusesWhatIsPastItsLimits) {
  std::string long_sum = "1";
  for (int k = 0; k < 500; ++k) long_sum += "+1";
  ExpectErrors({{std::string(5000, '(') + "1", "nested deeper"},
                {std::string(5000, '-') + "1", "nested deeper"},
                {std::string(5000, '['), "nested deeper"},
                {long_sum, "nested deeper"},
                {std::string(20000, ' ') + "1", "longer than the limit"},
                {"range(10**12)", "longer than the limit"},
                {"[len(range(10**5)) for k in range(10**5)]", "steps"}});
}

TEST(Expression, CountsStepsForTheLengthOfTheStringsThatItReads) {
  const std::string text = "'" + std::string(8000, '1') + "'";
  for (const std::string& item :
       {text + " == " + text, text + " < " + text, text + " in " + text, "float(" + text + ")"}) {
    EXPECT_THAT(Eval("len([" + item + " for k in range(50000)])"), HasSubstr("steps"));
  }
}

TEST(WorkLimit, BoundsManyExpressionsTogetherWhileItLives) {
  {
    const WorkLimit limit(2500);
    EXPECT_EQ(Eval("len(range(1000))"), "1000");
    const WorkLimit inner;
    EXPECT_THAT(Eval("len(range(1000))"), HasSubstr("together take more than the limit of 2500"));
    EXPECT_THAT(Eval("1"), HasSubstr("together"));
  }
  EXPECT_EQ(Eval("len(range(5000))"), "5000");
}

TEST(Expression, DrawsRandomNumbersOfTheRightShape) {
  constexpr int kCount = 4000;
  const auto moments = [](const std::string& text) {
    const Expression parsed = Must(Expression::Parse(text, {}, Expression::Randomness::kAllowed));
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < kCount; ++i) {
      const double value = Must(parsed.Evaluate({}, {.seed = 1, .index = i})).as_double();
      sum += value;
      squares += value * value;
    }
    return std::vector{sum / kCount, squares / kCount - sum * sum / kCount / kCount};
  };
  using ::testing::DoubleNear;
  EXPECT_THAT(moments("uniform(1, 4)"), ElementsAre(DoubleNear(2.5, 0.05), DoubleNear(0.75, 0.05)));
  EXPECT_THAT(moments("normal(3, 2)"), ElementsAre(DoubleNear(3, 0.1), DoubleNear(4, 0.3)));
  EXPECT_THAT(moments("randint(1, 2)"), ElementsAre(DoubleNear(1.5, 0.03), DoubleNear(0.25, 0.01)));
  EXPECT_NE(Eval("uniform(0, 1) - uniform(0, 1)"), "0.0");
}

std::string RandomExpression(std::mt19937& rng, int depth) {
  const auto pick = [&](std::vector<std::string> options) {
    return options[rng() % options.size()];
  };
  if (depth == 0)
    return pick({"i", "i", "n", "3", "-7", "0", "0.5", "uniform(-2, 2)", "randint(-3, 3)"});
  const std::string form = pick({"(@ + @)",
                                 "(@ - @)",
                                 "(@ * @)",
                                 "(@ / @)",
                                 "(@ // @)",
                                 "(@ % @)",
                                 "(@ < @ <= @)",
                                 "(@ == @)",
                                 "(@ if @ else @)",
                                 "(@ and @)",
                                 "(@ or @)",
                                 "(not @)",
                                 "min(@, @)",
                                 "max(@, @, @)",
                                 "abs(@)",
                                 "int(@)",
                                 "ceil_div(@, @)",
                                 "(@ >> 1)",
                                 "[2, 0.5, 7][int(@) % 3]",
                                 "normal(@, 1)",
                                 "(@)**2"});
  std::string text;
  for (const char c : form) text += c == '@' ? RandomExpression(rng, depth - 1) : std::string(1, c);
  return text;
}

TEST(BlockEvaluator, AgreesWithEvaluatingOneByOne) {
  std::mt19937 rng(1);
  std::vector<int64_t> lanes(24);
  std::iota(lanes.begin(), lanes.end(), -8);
  BlockEvaluator evaluator;
  int compared = 0;
  for (int round = 0; round < 1500; ++round) {
    const std::string text = RandomExpression(rng, 1 + round % 3);
    const Expression parsed =
        Must(Expression::Parse(text, {"n", "i"}, Expression::Randomness::kAllowed));
    const Block* block = evaluator.Evaluate(parsed, {Value(12), Value()}, 1, lanes, 7);
    if (block == nullptr) continue;
    ++compared;
    for (size_t k = 0; k < lanes.size(); ++k) {
      const Value one = Must(parsed.Evaluate({Value(12), Value(lanes[k])}, {7, lanes[k]}));
      ASSERT_EQ(block->is_float ? block->floats[k] : block->ints[k], one.as_double()) << text;
    }
  }
  EXPECT_GT(compared, 700);
}

TEST(BlockEvaluator, DeclinesWhatFloatsWouldRoundOrWhatTakesTooLong) {
  const auto takes = [](const std::string& text) {
    return BlockEvaluator().Evaluate(Must(Expression::Parse(text, {"i"})), {Value()}, 0, {1, 3}) !=
           nullptr;
  };
  EXPECT_TRUE(takes("max(i, 0.5) * 1000"));
  for (const char* text :
       {"(i if i else 0.5) * 3**33", "max(i, 0.5) ** 40", "[0.5, 3**35][i // 2]"}) {
    EXPECT_FALSE(takes(text)) << text;
  }
  EXPECT_EQ(Eval("(i if i else 0.5) * 3**33", 3), "16677181699666569");
  const std::string part = ", '" + std::string(640, 'b') + "' in '" + std::string(4000, 'a') + "'";
  const std::string costly = ", len([k for k in range(200) if (0" + part + ")])";
  EXPECT_FALSE(takes("max(i" + costly + costly + costly + ")"));
}

}  // namespace
}  // namespace hone::expr
