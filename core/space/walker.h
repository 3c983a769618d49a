#ifndef HONE_CORE_SPACE_WALKER_H_
#define HONE_CORE_SPACE_WALKER_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "core/expr/block.h"
#include "core/space/space.h"

namespace hone {

// The data that the parts of a space share. A constraint's slots are `fixed`, then the parameters.
struct SpaceDefinition {
  std::vector<Parameter> parameters;
  expr::List fixed;
};

// One parameter in the tree of choices. Each constraint belongs to the level that binds the last of
// its parameters, so that it prunes the tree as early as possible.
struct Level {
  int parameter = 0;
  std::vector<uint32_t> positions;  // The positions of the values to try.
  std::vector<int64_t> integers;    // Those values if all are integers, and otherwise empty.
  std::vector<Constraint> constraints;
};
using Levels = std::vector<Level>;

// Walks the tree of choices that `levels` spans. The definition and the levels must outlive the
// walker. Not thread-safe.
//
// A constraint that cannot be evaluated, as on a division by zero, lets the choice pass and sets
// saw_error(), because a constraint at a deeper level may yet rule that choice out.
class Walker {
 public:
  Walker(const SpaceDefinition& definition, const Levels& levels, int64_t step_budget);

  // Calls `visit` with each valid choice, in the levels' order, until it returns false. Only the
  // levels' parameters are set in the choice. Returns whether the walk reached its end.
  bool Walk(const std::function<bool(const SpaceChoice&)>& visit);

  // Binds each level to a random value that passes its constraints. Returns 0 at a dead end, and
  // otherwise the product of the numbers of passing values, whose mean is the size of the space.
  double Descend(Rng& rng);
  const SpaceChoice& choice() const { return choice_; }

  // Returns the positions that pass the constraints of `level`, given the levels bound above it.
  const std::vector<uint32_t>& PassingPositions(size_t level);

  int64_t steps() const { return steps_ + blocks_.steps(); }
  bool out_of_budget() const { return steps() > step_budget_; }
  bool saw_error() const { return saw_error_; }
  // Returns the first constraint that no choice has passed, or null.
  const Constraint* NeverPassed() const;

 private:
  struct Frame {
    std::vector<uint32_t> positions;
    std::vector<int64_t> integers;
    std::vector<bool> passed;  // Whether any value has passed each constraint.
  };

  bool WalkFrom(size_t level, const std::function<bool(const SpaceChoice&)>& visit);
  void Bind(size_t level, uint32_t position);
  void Filter(size_t level, const Constraint& constraint, const std::vector<uint32_t>& positions,
              const std::vector<int64_t>& integers);
  bool Passes(size_t level, const Constraint& constraint, uint32_t position);

  const SpaceDefinition& definition_;
  const Levels& levels_;
  const int64_t step_budget_;
  expr::List slots_;
  SpaceChoice choice_;
  std::vector<Frame> frames_;
  expr::BlockEvaluator blocks_;
  int64_t steps_ = 0;
  bool saw_error_ = false;
};

}  // namespace hone

#endif  // HONE_CORE_SPACE_WALKER_H_
