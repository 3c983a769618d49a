// The names that a manifest's expressions may use, and their slots. The device's properties come
// first, and then the sizes in alphabetical order; these are the fixed slots. A strategy's
// parameters or a fill's `i` follow them.

#ifndef HONE_CORE_WORKLOAD_SCOPE_H_
#define HONE_CORE_WORKLOAD_SCOPE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/status.h"
#include "core/expr/expression.h"
#include "hone/v1/device.pb.h"

namespace hone {

using Sizes = std::map<std::string, int64_t>;

std::vector<std::string> SizeNames(const Sizes& sizes);

std::vector<std::string> FixedNames(const Sizes& sizes);
expr::List FixedValues(const Sizes& sizes, const v1::Device& device);
bool UsesDevice(const expr::Expression& expression);
// Returns the slot of the size `name`, which must be in `sizes`.
int SlotOf(const Sizes& sizes, const std::string& name);
bool UsesSlot(const expr::Expression& expression, int slot);

// Returns "gpu", "cpu" or "accelerator".
const char* DeviceTypeName(v1::DeviceType type);

// An expression with the place where it is written, "file:line".
struct Formula {
  expr::Expression expression;
  std::string where;

  // The errors of these methods name the place and the expression.
  absl::StatusOr<expr::Value> Evaluate(const expr::List& slots) const;
  // Evaluates to a finite number that is not negative.
  absl::StatusOr<double> Amount(const expr::List& slots) const;
  // Evaluates to a whole number of at least `least`.
  absl::StatusOr<int64_t> Count(const expr::List& slots, int64_t least) const;

  template <typename... Pieces>
  absl::Status Error(const Pieces&... problem) const {
    return Invalid(where, ": \"", expression.text(), "\" ", problem...);
  }
};

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_SCOPE_H_
