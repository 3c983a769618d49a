#ifndef HONE_CORE_SEARCH_ENCODER_H_
#define HONE_CORE_SEARCH_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/expr/value.h"
#include "core/search/hyperparameters.h"
#include "core/space/space.h"

namespace hone {

// Turns a strategy's choices into the points that a model compares. It looks at values only, never
// at what a parameter is called. Immutable.
class Encoder {
 public:
  explicit Encoder(Space space);

  // What to believe about the points' scores before any result.
  const Hyperparameters& prior() const { return prior_; }

  Point Encode(const Choice& choice) const;
  // For a trial of another study. Values may be foreign, and parameters missing or unknown.
  Point Encode(const Params& params) const;

 private:
  enum class Kind : uint8_t {
    kIdentity,    // Which value it is.
    kMagnitude,   // Its logarithm.
    kPowerOfTwo,  // Whether it is one.
    kAlignment,   // How many times 2 divides it.
  };

  // A feature: the sum of one kind of measure over some parameters, scaled from `low`-`high` to
  // 0-1.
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
  // NaN if `value` has no such measure.
  double Measure(Kind kind, size_t parameter, const expr::Value& value) const;
  // `values` has an entry for each parameter, null where it is missing.
  Point EncodeValues(const std::vector<const expr::Value*>& values) const;

  Space space_;
  // For each parameter that can be zero or negative, its smallest other magnitude; else 0.
  std::vector<double> units_;
  std::vector<FeatureFormula> formulas_;
  Hyperparameters prior_;
};

// The number of parameters that have more than one value.
int CountDimensions(const Space& space);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_ENCODER_H_
