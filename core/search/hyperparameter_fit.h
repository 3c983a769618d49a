#ifndef HONE_CORE_SEARCH_HYPERPARAMETER_FIT_H_
#define HONE_CORE_SEARCH_HYPERPARAMETER_FIT_H_

#include <vector>

#include "core/search/hyperparameters.h"

namespace hone {

// Returns the weights, amplitude and noise that best explain the points' `scores`, under log-normal
// priors centred on `prior`. Takes a fixed number of steps, each cubic in the points. Pure.
Hyperparameters FitHyperparameters(const Hyperparameters& prior, const std::vector<Point>& points,
                                   const std::vector<double>& scores);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_HYPERPARAMETER_FIT_H_
