// The input is an expression. The block evaluator must agree with the one that defines the
// language.

#include <array>
#include <cmath>

#include "core/expr/block.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

bool Agree(const expr::Block& block, size_t lane, const expr::Value& value) {
  if (!block.is_float) return value.is_int() && value.as_int() == block.ints[lane];
  if (value.is_int()) return static_cast<long double>(value.as_int()) == block.floats[lane];
  return value.is_float() && (value.as_double() == block.floats[lane] ||
                              (std::isnan(value.as_double()) && std::isnan(block.floats[lane])));
}

}  // namespace

void FuzzExpression(const std::string& input) {
  using expr::Value;
  const auto expression = expr::Expression::Parse(input, {"n", "x", "s", "device.extensions", "i"},
                                                  expr::Expression::Randomness::kAllowed);
  if (!expression.ok()) return;
  expr::List slots = {Value(1000), Value(-0.5), Value("nvidia"),
                      Value(expr::List{Value("cl_khr_fp64"), Value("")}), Value(0)};
  for (const expr::Expression& part : expression->Conjuncts()) part.Slots();

  constexpr uint64_t kSeed = 7;
  constexpr std::array<std::array<int64_t, 4>, 2> kLanes = {
      {{1, 2, 3, 64}, {0, -1, (int64_t{1} << 53) - 1, INT64_MIN}}};
  for (const auto& lanes : kLanes) {
    expr::BlockEvaluator evaluator;
    const expr::Block* block = evaluator.Evaluate(*expression, slots, 4, lanes, kSeed);
    for (size_t k = 0; k < lanes.size(); ++k) {
      slots.back() = Value(lanes[k]);
      int64_t steps = 0;
      const absl::StatusOr<Value> value = expression->Evaluate(slots, {kSeed, lanes[k]}, &steps);
      if (value.ok() && value->is_number() && std::isfinite(value->as_double())) {
        Require(Value::FromText(value->Text()).Text() == value->Text(), "a macro's text is exact");
      }
      if (steps > 10'000) return;  // Once shows that it ends.
      Require(block == nullptr || (value.ok() && Agree(*block, k, *value)), "the evaluators agree");
    }
  }
}

}  // namespace hone::fuzz
