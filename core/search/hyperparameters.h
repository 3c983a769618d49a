#ifndef HONE_CORE_SEARCH_HYPERPARAMETERS_H_
#define HONE_CORE_SEARCH_HYPERPARAMETERS_H_

#include <vector>

namespace hone {

// A choice as a model sees it, with a number for each feature. A feature is either a quantity,
// which lies between 0 and 1, or an identity, which is a whole number that is only tested for
// equality.
using Point = std::vector<float>;

// How one feature affects a choice's score.
struct Feature {
  double weight = 0;  // How much a difference in the feature adds to the distance of two points.
  // The mean and variance of the rise in score as a quantity goes from 0 to 1.
  double slope = 0;
  double slope_variance = 0;
};

// A Gaussian process's prior over scores: a constant, plus a linear trend, plus a Matern-5/2 term
// in the weighted distance between points, plus noise.
struct Hyperparameters {
  std::vector<Feature> features;
  double amplitude = 1;  // The variance of the Matern term.
  double noise = 0.02;   // The variance of what the features cannot explain.
};

// Returns the weights, amplitude and noise that best explain the points' `scores`, under log-normal
// priors centred on `prior`. A weight of 0 stays. Takes a fixed number of steps, each cubic in the
// points. Pure.
Hyperparameters FitHyperparameters(const Hyperparameters& prior, const std::vector<Point>& points,
                                   const std::vector<double>& scores);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_HYPERPARAMETERS_H_
