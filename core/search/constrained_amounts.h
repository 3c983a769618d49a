#ifndef HONE_CORE_SEARCH_CONSTRAINED_AMOUNTS_H_
#define HONE_CORE_SEARCH_CONSTRAINED_AMOUNTS_H_

#include <vector>

#include "core/expr/expression.h"
#include "core/space/space.h"

namespace hone {

// The amounts that a space's constraints compute from several parameters, such as `TM * TN` in
// `TM * TN <= 128`. An author limits what uses up the device, so these often explain a candidate's
// speed better than the parameters do one by one. Immutable.
class ConstrainedAmounts {
 public:
  // Finds a bounded number of them. Each is positive at a sample of choices, and no two are
  // proportional. `space` must not be empty.
  explicit ConstrainedAmounts(const Space& space);

  size_t size() const { return amounts_.size(); }

  // Returns each amount's logarithm, scaled so that the space spans about 0 to 1, or NaN if it has
  // none. `values` has an entry for each parameter, null where it is missing.
  std::vector<double> Measure(const std::vector<const expr::Value*>& values) const;

 private:
  struct Amount {
    expr::Expression formula;
    double low = 0;  // The range of its logarithm.
    double high = 1;
  };

  expr::List fixed_values_;
  std::vector<Amount> amounts_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_CONSTRAINED_AMOUNTS_H_
