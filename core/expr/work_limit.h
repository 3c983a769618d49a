#ifndef HONE_CORE_EXPR_WORK_LIMIT_H_
#define HONE_CORE_EXPR_WORK_LIMIT_H_

#include <cstdint>

#include "absl/status/status.h"

namespace hone::expr {

// Bounds all the parsing and evaluating that its thread does while it lives: a manifest holds
// thousands of expressions, each of which may be within its own limit. Once the steps are spent,
// every expression fails. One that is made within another changes nothing.
class WorkLimit {
 public:
  static constexpr int64_t kSteps = int64_t{1} << 26;

  explicit WorkLimit(int64_t steps = kSteps);
  ~WorkLimit();
  WorkLimit(const WorkLimit&) = delete;
  WorkLimit& operator=(const WorkLimit&) = delete;

  // Fails if that makes more steps than this thread's limit, if it has one.
  static absl::Status Spend(int64_t steps);

 private:
  const int64_t limit_;
  int64_t spent_ = 0;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_WORK_LIMIT_H_
