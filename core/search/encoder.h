#ifndef HONE_CORE_SEARCH_ENCODER_H_
#define HONE_CORE_SEARCH_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/expr/value.h"
#include "core/search/constrained_amounts.h"
#include "core/search/hyperparameters.h"
#include "core/space/space.h"

namespace hone {

// Turns a strategy's choices into the points that a model compares. It uses only the parameters'
// values and the constraints on them, never their names. Immutable.
class Encoder {
 public:
  // `space` must not be empty.
  explicit Encoder(Space space);

  // The hyperparameters that a fit starts from.
  const Hyperparameters& prior() const { return prior_; }
  // The same for a search, whose preferences change as it gathers `results`.
  Hyperparameters PriorAfter(int results) const;

  Point Encode(const SpaceChoice& choice) const;
  // Encodes a trial of another study, which may have other values, and missing or extra parameters.
  Point Encode(const Params& params) const;

 private:
  enum class Kind : uint8_t {
    kIdentity,    // A hash of the value.
    kMagnitude,   // The value's logarithm.
    kPowerOfTwo,  // Whether the value is a power of two.
    kAlignment,   // How many times 2 divides the value.
  };

  // Computes a feature: one kind of measure, summed over some parameters and scaled from the range
  // `low` to `high` into 0 to 1.
  struct FeatureFormula {
    Kind kind = Kind::kIdentity;
    std::vector<size_t> parameters;
    double low = 0;
    double high = 1;
  };

  void AddFeatures(size_t parameter);
  void AddProduct();
  void Add(FeatureFormula formula, const Feature& feature);
  // Adds nothing, and returns false, if all the parameter's values measure the same.
  bool AddQuantity(Kind kind, size_t parameter, const Feature& feature);
  // Returns NaN if `value` has no such measure.
  double Measure(Kind kind, size_t parameter, const expr::Value& value) const;
  // `values` has an entry for each parameter, null where it is missing.
  Point EncodeValues(const std::vector<const expr::Value*>& values) const;

  Space space_;
  ConstrainedAmounts amounts_;  // Their features come after those of `formulas_`.
  // For each parameter, 0 if all its values are positive, or else its smallest nonzero magnitude.
  std::vector<double> units_;
  std::vector<FeatureFormula> formulas_;
  Hyperparameters prior_;
};

// Returns the number of parameters that have more than one value.
int CountDimensions(const Space& space);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_ENCODER_H_
