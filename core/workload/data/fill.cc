#include "core/workload/data/fill.h"

#include <algorithm>
#include <array>
#include <future>
#include <numeric>
#include <vector>

#include "core/base/status.h"
#include "core/expr/block.h"
#include "core/expr/numbers.h"
#include "core/expr/random.h"
#include "core/expr/work_limit.h"

namespace hone {
namespace {

constexpr int64_t kLeastPerThread = 1 << 16;

// Returns false if the type cannot hold one of the values.
bool EncodeBlock(const expr::Block& block, size_t count, const Element& element, std::byte* out) {
  std::array<int64_t, expr::kBlockSize> truncated;
  absl::Span<const int64_t> integers(block.ints.data(), count);
  if (block.is_float) {
    if (element.is_float()) {
      element.Encode(absl::MakeSpan(block.floats.data(), count), out);
      return true;
    }
    for (size_t k = 0; k < count; ++k) {
      if (!expr::Truncate(block.floats[k], truncated[k])) return false;
    }
    integers = {truncated.data(), count};
  }
  if (!element.is_float()) {
    const auto [least, most] = std::ranges::minmax(integers);
    if (!element.Holds(least) || !element.Holds(most)) return false;
  }
  element.Encode(integers, out);
  return true;
}

absl::Status GenerateOne(const Fill& fill, expr::List& slots, int64_t index, std::byte* out) {
  slots.back() = expr::Value(index);
  const absl::StatusOr<expr::Value> value =
      fill.formula.expression.Evaluate(slots, {.seed = fill.seed, .index = index});
  if (!value.ok()) {
    return fill.formula.Error("fails at i=", index, ": ", value.status().message());
  }
  if (value->is_number()) {
    expr::Block block;
    block.is_float = value->is_float();
    block.floats[0] = value->as_double();
    block.ints[0] = value->is_int() ? value->as_int() : 0;
    if (EncodeBlock(block, 1, fill.element, out)) return absl::OkStatus();
  }
  return fill.formula.Error("is ", value->is_number() ? value->Text() : value->KindName(),
                            " at i=", index, ", which ", fill.element.name, " cannot hold");
}

absl::Status GenerateRange(const Fill& fill, int64_t first, int64_t count, std::byte* out) {
  expr::List slots = fill.fixed;
  slots.emplace_back();
  expr::BlockEvaluator evaluator;
  std::array<int64_t, expr::kBlockSize> indices;
  const size_t size_bytes = fill.element.size_bytes;
  for (int64_t done = 0; done < count; done += expr::kBlockSize) {
    const size_t lanes = std::min<size_t>(expr::kBlockSize, count - done);
    std::iota(indices.begin(), indices.end(), first + done);
    const expr::Block* block =
        evaluator.Evaluate(fill.formula.expression, slots, static_cast<int>(fill.fixed.size()),
                           {indices.data(), lanes}, fill.seed);
    std::byte* const at = out + done * size_bytes;
    if (block != nullptr && EncodeBlock(*block, lanes, fill.element, at)) continue;
    for (size_t k = 0; k < lanes; ++k) {
      HONE_RETURN_IF_ERROR(GenerateOne(fill, slots, indices[k], at + k * size_bytes));
    }
  }
  return At(fill.formula.where, expr::WorkLimit::Spend(evaluator.steps()));
}

}  // namespace

std::optional<UniformFill> AsUniform(const Fill& fill) {
  const expr::SyntaxNode& root = fill.formula.expression.root();
  if (root.op != expr::Op::kUniform) return std::nullopt;
  const auto varies = [&](const expr::SyntaxNode& node) {
    return expr::IsRandom(node.op) ||
           (node.op == expr::Op::kName && node.id == std::ssize(fill.fixed));
  };
  std::vector<double> bounds;
  for (const expr::Expression& bound : fill.formula.expression.Operands()) {
    if (expr::Any(bound.root(), varies)) return std::nullopt;
    const absl::StatusOr<expr::Value> value = bound.Evaluate(fill.fixed);
    if (!value.ok() || !value->is_number()) return std::nullopt;
    bounds.push_back(value->as_double());
  }
  return UniformFill{expr::RandomBits(fill.seed, root.id), bounds[0], bounds[1]};
}

absl::Status Generate(const Fill& fill, int64_t first, absl::Span<std::byte> out, int threads) {
  const int64_t count = std::ssize(out) / fill.element.size_bytes;
  const int64_t share = std::max(kLeastPerThread, count / threads + 1);
  if (count <= share) return GenerateRange(fill, first, count, out.data());
  std::vector<std::future<absl::Status>> shares;
  for (int64_t start = 0; start < count; start += share) {
    shares.push_back(std::async(std::launch::async, GenerateRange, std::cref(fill), first + start,
                                std::min(share, count - start),
                                out.data() + start * fill.element.size_bytes));
  }
  absl::Status status;
  for (std::future<absl::Status>& result : shares) status.Update(result.get());
  return status;
}

}  // namespace hone
