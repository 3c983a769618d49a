#ifndef HONE_CORE_EXPR_WORK_LIMIT_H_
#define HONE_CORE_EXPR_WORK_LIMIT_H_

#include <cstdint>

#include "absl/status/status.h"

namespace hone::expr {

// Bounds the total parsing and evaluating on its thread while it lives. A manifest can hold
// thousands of expressions, each within its own limit. Once the steps are spent, every expression
// fails. A WorkLimit that is created while another lives on the thread has no effect.
class WorkLimit {
 public:
  static constexpr int64_t kSteps = int64_t{1} << 26;

  explicit WorkLimit(int64_t steps = kSteps);
  ~WorkLimit();
  WorkLimit(const WorkLimit&) = delete;
  WorkLimit& operator=(const WorkLimit&) = delete;

  // Counts `steps` against this thread's WorkLimit, if there is one, and fails once it is exceeded.
  static absl::Status Spend(int64_t steps);

 private:
  const int64_t limit_;
  int64_t spent_ = 0;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_WORK_LIMIT_H_
