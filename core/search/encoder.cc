#include "core/search/encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/search/scores.h"

namespace hone {
namespace {

// Weights are shares of kTotalWeight / dimensions, so that a typical distance does not depend on
// the number of parameters.
constexpr double kTotalWeight = 2.5;
constexpr Feature kNumber = {.weight = 1, .slope_variance = 0.2};
constexpr Feature kSwitch = {.weight = 0.6, .slope_variance = 0.2};
constexpr Feature kName = {.weight = 0.6};
constexpr Feature kExactNumber = {.weight = 0.1};
constexpr Feature kProduct = {.weight = 0.4};
constexpr Feature kAmount = {.weight = 0.4, .slope_variance = 0.2};
constexpr Feature kSmallPowerOfTwo = {.weight = 0.2, .slope_variance = 0.2};
// Warps, vectors and cache lines are powers of two, so sizes that fill them are preferred until
// results show otherwise.
constexpr Feature kWidePowerOfTwo = {.weight = 0.2, .slope = 0.9, .slope_variance = 0.2};
constexpr Feature kWideAlignment = {.weight = 0.2, .slope = 1.5, .slope_variance = 0.2};
constexpr int64_t kWide = 16;     // A parameter that reaches this may be such a size.
constexpr int kMaxAlignment = 6;  // No warp is wider than 2^6.
// After this many results, that preference has faded to a third.
constexpr double kAlignmentFadeResults = 35;
// The opening trials should cover the parameters themselves, so until there are this many results
// the constrained amounts count for nothing.
constexpr int kOpeningResults = 8;

constexpr size_t kIdentities = size_t{1} << 24;  // A float holds this many whole numbers.
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

bool IsFinite(const expr::Value& value) {
  return value.is_number() && std::isfinite(value.as_double());
}

bool IsCount(const expr::Value& value) { return value.is_int() && value.as_int() > 0; }

double Unit(const expr::List& values) {
  double smallest = kInfinity;
  bool positive = true;
  for (const expr::Value& value : values) {
    if (!IsFinite(value)) continue;
    positive = positive && value.as_double() > 0;
    if (value.as_double() != 0) smallest = std::min(smallest, std::abs(value.as_double()));
  }
  return positive ? 0 : smallest;
}

double Identity(const expr::Value& value) {
  const size_t hash = value.is_number() ? std::hash<double>()(value.as_double())
                                        : std::hash<std::string>()(value.Text());
  return static_cast<double>(hash % kIdentities);
}

// A missing value lies midway on a quantity.
float ToQuantity(double scaled) {
  return static_cast<float>(std::isnan(scaled) ? 0.5 : std::clamp(scaled, 0.0, 1.0));
}

}  // namespace

int CountDimensions(const Space& space) {
  return static_cast<int>(std::ranges::count_if(
      space.parameters(), [](const Parameter& parameter) { return parameter.values.size() > 1; }));
}

Encoder::Encoder(Space space) : space_(std::move(space)), amounts_(space_) {
  for (size_t parameter = 0; parameter < space_.parameters().size(); ++parameter) {
    units_.push_back(Unit(space_.parameters()[parameter].values));
    AddFeatures(parameter);
  }
  AddProduct();
  prior_.features.insert(prior_.features.end(), amounts_.size(), kAmount);
  for (Feature& feature : prior_.features) feature.weight *= kTotalWeight / CountDimensions(space_);
}

Hyperparameters Encoder::PriorAfter(int results) const {
  Hyperparameters prior = prior_;
  for (Feature& feature : prior.features)
    feature.slope *= PriorWeight(results, kAlignmentFadeResults);
  if (results < kOpeningResults)
    std::ranges::fill(std::span(prior.features).last(amounts_.size()), Feature());
  return prior;
}

void Encoder::AddFeatures(size_t parameter) {
  const expr::List& values = space_.parameters()[parameter].values;
  if (values.size() < 2) return;
  const bool is_switch = values.size() == 2;
  const bool ordered = std::ranges::all_of(values, IsFinite) &&
                       AddQuantity(Kind::kMagnitude, parameter, is_switch ? kSwitch : kNumber);
  if (ordered && is_switch) return;
  Add({.parameters = {parameter}}, ordered ? kExactNumber : kName);
  if (!std::ranges::all_of(values, IsCount)) return;
  const bool wide = std::ranges::any_of(values, [](auto& v) { return v.as_int() >= kWide; });
  // Among powers of two alone, alignment would only repeat the magnitude.
  if (AddQuantity(Kind::kPowerOfTwo, parameter, wide ? kWidePowerOfTwo : kSmallPowerOfTwo) &&
      wide) {
    AddQuantity(Kind::kAlignment, parameter, kWideAlignment);
  }
}

// The product of all counts stands in for the resources that a work-group uses.
void Encoder::AddProduct() {
  FeatureFormula product{.kind = Kind::kMagnitude, .high = 0};
  for (const FeatureFormula& formula : formulas_) {
    const size_t parameter = formula.parameters.front();
    const expr::List& values = space_.parameters()[parameter].values;
    if (formula.kind == Kind::kMagnitude && values.size() > 2 &&
        std::ranges::all_of(values, IsCount)) {
      product.parameters.push_back(parameter);
      product.low += formula.low;
      product.high += formula.high;
    }
  }
  if (product.parameters.size() > 1) Add(std::move(product), kProduct);
}

void Encoder::Add(FeatureFormula formula, const Feature& feature) {
  formulas_.push_back(std::move(formula));
  prior_.features.push_back(feature);
}

bool Encoder::AddQuantity(Kind kind, size_t parameter, const Feature& feature) {
  FeatureFormula formula{
      .kind = kind, .parameters = {parameter}, .low = kInfinity, .high = -kInfinity};
  for (const expr::Value& value : space_.parameters()[parameter].values) {
    const double measure = Measure(kind, parameter, value);
    formula.low = std::min(formula.low, measure);
    formula.high = std::max(formula.high, measure);
  }
  if (!std::isnormal(formula.high - formula.low)) return false;
  Add(std::move(formula), feature);
  return true;
}

double Encoder::Measure(Kind kind, size_t parameter, const expr::Value& value) const {
  if (kind == Kind::kIdentity) return Identity(value);
  if (!IsFinite(value)) return kMissing;
  if (kind == Kind::kMagnitude) {
    // asinh grows like a logarithm, but passes through zero.
    const double unit = units_[parameter];
    return unit > 0 ? std::asinh(value.as_double() / unit) : std::log(value.as_double());
  }
  if (!IsCount(value)) return kMissing;
  const auto count = static_cast<uint64_t>(value.as_int());
  if (kind == Kind::kPowerOfTwo) return std::has_single_bit(count) ? 1 : 0;
  return std::min(std::countr_zero(count), kMaxAlignment);
}

Point Encoder::Encode(const SpaceChoice& choice) const {
  std::vector<const expr::Value*> values(choice.size());
  for (size_t i = 0; i < choice.size(); ++i) values[i] = &space_.parameters()[i].values[choice[i]];
  return EncodeValues(values);
}

Point Encoder::Encode(const Params& params) const {
  const std::vector<Parameter>& parameters = space_.parameters();
  expr::List parsed(parameters.size());
  std::vector<const expr::Value*> values(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto found = params.find(parameters[i].name);
    if (found == params.end()) continue;
    parsed[i] = expr::Value::FromText(found->second);
    values[i] = &parsed[i];
  }
  return EncodeValues(values);
}

Point Encoder::EncodeValues(const std::vector<const expr::Value*>& values) const {
  Point point;
  point.reserve(prior_.features.size());
  for (const auto& [kind, parameters, low, high] : formulas_) {
    double sum = 0;
    for (const size_t i : parameters) {
      sum += values[i] != nullptr ? Measure(kind, i, *values[i]) : kMissing;
    }
    if (kind == Kind::kIdentity) {
      point.push_back(static_cast<float>(std::isnan(sum) ? -1 : sum));  // -1 matches no value.
    } else {
      point.push_back(ToQuantity((sum - low) / (high - low)));
    }
  }
  for (const double scaled : amounts_.Measure(values)) point.push_back(ToQuantity(scaled));
  return point;
}

}  // namespace hone
