#include "core/expr/work_limit.h"

#include "core/base/status.h"

namespace hone::expr {
namespace {

thread_local WorkLimit* outermost_limit = nullptr;

}  // namespace

WorkLimit::WorkLimit(int64_t steps) : limit_(steps) {
  if (outermost_limit == nullptr) outermost_limit = this;
}

WorkLimit::~WorkLimit() {
  if (outermost_limit == this) outermost_limit = nullptr;
}

absl::Status WorkLimit::Spend(int64_t steps) {
  WorkLimit* const limit = outermost_limit;
  if (limit == nullptr || (limit->spent_ += steps) <= limit->limit_) return absl::OkStatus();
  return Invalid("the workload's expressions together take more than the limit of ", limit->limit_,
                 " steps");
}

}  // namespace hone::expr
