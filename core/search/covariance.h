// Evaluates the prior that Hyperparameters describe. This includes Eigen: keep it out of headers.

#ifndef HONE_CORE_SEARCH_COVARIANCE_H_
#define HONE_CORE_SEARCH_COVARIANCE_H_

#include <Eigen/Core>
#include <vector>

#include "core/search/hyperparameters.h"

namespace hone {

// Each row is a point, so that each feature is contiguous and loops over points vectorize.
using PointRows = Eigen::Ref<const Eigen::MatrixXf>;

Eigen::MatrixXf ToRows(const Hyperparameters& hyperparameters, const std::vector<Point>& points);

// The Matern-5/2 correlation at each squared distance, and its derivative by that distance.
Eigen::ArrayXf Matern(const Eigen::ArrayXf& squared_distances);
Eigen::ArrayXf MaternDerivative(const Eigen::ArrayXf& squared_distances);

// The mean and the variance of each point's score before any result, without noise.
Eigen::VectorXf PriorMeans(const Hyperparameters& hyperparameters, const PointRows& points);
Eigen::VectorXf PriorVariances(const Hyperparameters& hyperparameters, const PointRows& points);

// The covariance of each of `rows` with each of `columns`, without noise. Fastest with many rows.
Eigen::MatrixXf Covariances(const Hyperparameters& hyperparameters, const PointRows& rows,
                            const PointRows& columns);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_COVARIANCE_H_
