#ifndef HONE_CORE_SEARCH_HYPERPARAMETERS_H_
#define HONE_CORE_SEARCH_HYPERPARAMETERS_H_

#include <vector>

namespace hone {

// A choice as a model sees it: a number for each feature. A quantity lies between 0 and 1. An
// identity is a whole number, and matters only in being equal or not.
using Point = std::vector<float>;

// How one feature bears on a choice's score.
struct Feature {
  double weight = 0;  // How unlike a difference in it makes two choices.
  // For a quantity, the score's expected rise from 0 to 1, and the doubt about that rise.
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

}  // namespace hone

#endif  // HONE_CORE_SEARCH_HYPERPARAMETERS_H_
