#include "core/search/covariance.h"

#include <Eigen/Core>
#include <vector>

namespace hone {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;

constexpr float kConstantVariance = 1;
constexpr float kMiddle = 0.5;  // A quantity of this value adds nothing to the trend.
// Beyond this scaled distance the correlation is negligible. The cap avoids subnormal numbers,
// which are slow.
constexpr float kFar = 25;

ArrayXf ScaledDistances(const ArrayXf& squared) { return (5 * squared).sqrt().min(kFar); }

}  // namespace

Eigen::MatrixXf ToRows(const Hyperparameters& hyperparameters, const std::vector<Point>& points) {
  Eigen::MatrixXf rows(std::ssize(points), std::ssize(hyperparameters.features));
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index f = 0; f < rows.cols(); ++f) rows(i, f) = points[i][f];
  }
  return rows;
}

ArrayXf Matern(const ArrayXf& squared_distances) {
  const ArrayXf r = ScaledDistances(squared_distances);
  return (1 + r + r.square() * (1.0F / 3)) * (-r).exp();
}

ArrayXf MaternDerivative(const ArrayXf& squared_distances) {
  const ArrayXf r = ScaledDistances(squared_distances);
  return (-5.0F / 6) * (1 + r) * (-r).exp();
}

Eigen::VectorXf PriorMeans(const Hyperparameters& hyperparameters, const PointRows& points) {
  ArrayXf means = ArrayXf::Zero(points.rows());
  for (Index f = 0; f < points.cols(); ++f) {
    means +=
        static_cast<float>(hyperparameters.features[f].slope) * (points.col(f).array() - kMiddle);
  }
  return means;
}

Eigen::VectorXf PriorVariances(const Hyperparameters& hyperparameters, const PointRows& points) {
  ArrayXf variances = ArrayXf::Constant(
      points.rows(), kConstantVariance + static_cast<float>(hyperparameters.amplitude));
  for (Index f = 0; f < points.cols(); ++f) {
    variances += static_cast<float>(hyperparameters.features[f].slope_variance) *
                 (points.col(f).array() - kMiddle).square();
  }
  return variances;
}

Eigen::MatrixXf Covariances(const Hyperparameters& hyperparameters, const PointRows& rows,
                            const PointRows& columns) {
  Eigen::MatrixXf covariances(rows.rows(), columns.rows());
  ArrayXf distances(rows.rows());
  ArrayXf trend(rows.rows());
  for (Index column = 0; column < columns.rows(); ++column) {
    distances.setZero();
    trend.setConstant(kConstantVariance);
    for (Index f = 0; f < rows.cols(); ++f) {
      const auto weight = static_cast<float>(hyperparameters.features[f].weight);
      const auto slope_variance = static_cast<float>(hyperparameters.features[f].slope_variance);
      const float value = columns(column, f);
      // The cap leaves quantities alone, and puts any two identities at the same distance.
      distances += weight * (rows.col(f).array() - value).square().min(1.0F);
      if (slope_variance > 0) {
        trend += slope_variance * (value - kMiddle) * (rows.col(f).array() - kMiddle);
      }
    }
    covariances.col(column) =
        trend + static_cast<float>(hyperparameters.amplitude) * Matern(distances);
  }
  return covariances;
}

}  // namespace hone
