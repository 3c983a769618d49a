#include "core/space/walker.h"

#include <algorithm>

#include "absl/random/distributions.h"

namespace hone {

Walker::Walker(const SpaceDefinition& definition, const Levels& levels, int64_t step_budget)
    : definition_(definition),
      levels_(levels),
      step_budget_(step_budget),
      slots_(definition.fixed),
      choice_(definition.parameters.size()) {
  slots_.resize(slots_.size() + choice_.size());
  frames_.reserve(levels.size());
  for (const Level& level : levels) {
    frames_.push_back({.passed = std::vector<bool>(level.constraints.size())});
  }
}

bool Walker::Walk(const std::function<bool(const SpaceChoice&)>& visit) {
  return WalkFrom(0, visit);
}

bool Walker::WalkFrom(size_t level, const std::function<bool(const SpaceChoice&)>& visit) {
  if (level == levels_.size()) return visit(choice_);
  for (const uint32_t position : PassingPositions(level)) {
    Bind(level, position);
    if (out_of_budget() || !WalkFrom(level + 1, visit)) return false;
  }
  return !out_of_budget();
}

double Walker::Descend(Rng& rng) {
  double weight = 1;
  for (size_t level = 0; level < levels_.size(); ++level) {
    const std::vector<uint32_t>& passing = PassingPositions(level);
    if (passing.empty() || out_of_budget()) return 0;
    weight *= static_cast<double>(passing.size());
    Bind(level, passing[absl::Uniform<size_t>(rng, 0, passing.size())]);
  }
  return weight;
}

const std::vector<uint32_t>& Walker::PassingPositions(size_t level) {
  const Level& all = levels_[level];
  Frame& frame = frames_[level];
  for (size_t k = 0; k < all.constraints.size(); ++k) {
    Filter(level, all.constraints[k], k == 0 ? all.positions : frame.positions,
           k == 0 ? all.integers : frame.integers);
    if (frame.positions.empty()) break;
    frame.passed[k] = true;
  }
  return all.constraints.empty() ? all.positions : frame.positions;
}

const Constraint* Walker::NeverPassed() const {
  for (size_t level = 0; level < levels_.size(); ++level) {
    const std::vector<bool>& passed = frames_[level].passed;
    const auto found = std::find(passed.begin(), passed.end(), false);
    if (found != passed.end()) return &levels_[level].constraints[found - passed.begin()];
  }
  return nullptr;
}

void Walker::Bind(size_t level, uint32_t position) {
  const int parameter = levels_[level].parameter;
  choice_[parameter] = position;
  slots_[definition_.fixed.size() + parameter] = definition_.parameters[parameter].values[position];
  ++steps_;
}

// Stores the values that pass in the level's frame. The arguments may be that frame's own lists.
void Walker::Filter(size_t level, const Constraint& constraint,
                    const std::vector<uint32_t>& positions, const std::vector<int64_t>& integers) {
  Frame& frame = frames_[level];
  const int slot = static_cast<int>(definition_.fixed.size()) + levels_[level].parameter;
  const size_t count = positions.size();
  const bool integral = !integers.empty();
  size_t kept = 0;
  for (size_t start = 0; start < count && !out_of_budget(); start += expr::kBlockSize) {
    const size_t lanes = std::min(expr::kBlockSize, count - start);
    const expr::Block* block =
        integral ? blocks_.Evaluate(constraint.test, slots_, slot, {&integers[start], lanes})
                 : nullptr;
    if (frame.positions.size() < kept + lanes) frame.positions.resize(kept + lanes);
    if (integral && frame.integers.size() < kept + lanes) frame.integers.resize(kept + lanes);
    for (size_t lane = 0; lane < lanes; ++lane) {
      const uint32_t position = positions[start + lane];
      if (!(block != nullptr ? block->Truth(lane) : Passes(level, constraint, position))) continue;
      if (integral) frame.integers[kept] = integers[start + lane];
      frame.positions[kept++] = position;
    }
  }
  frame.positions.resize(kept);
  frame.integers.resize(integral ? kept : 0);
}

bool Walker::Passes(size_t level, const Constraint& constraint, uint32_t position) {
  if (out_of_budget()) return false;
  Bind(level, position);
  const absl::StatusOr<expr::Value> value = constraint.test.Evaluate(slots_, {}, &steps_);
  saw_error_ |= !value.ok();
  return !value.ok() || value->Truth();
}

}  // namespace hone
