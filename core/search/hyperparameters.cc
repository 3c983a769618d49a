#include "core/search/hyperparameters.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include "core/search/covariance.h"

namespace hone {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr int kMinPoints = 5;
constexpr int kSteps = 12;
// Step lengths, in natural logarithms.
constexpr float kFirstStep = 0.4F;
constexpr float kMaxStep = 1;
constexpr float kStepGrowth = 1.2F;
// Keeps covariance matrices well conditioned in single precision.
constexpr float kMinNoise = 2e-3F;
constexpr float kMinWeight = 1e-12F;  // A weight of 0 has no logarithm.

// The marginal likelihood of some scores. Its settings are the weights, the amplitude and the
// noise, in that order. Pairs of points are listed as in a matrix's lower triangle, by column.
class Likelihood {
 public:
  Likelihood(Hyperparameters prior, const std::vector<Point>& points,
             const std::vector<double>& scores) {
    const MatrixXf rows = ToRows(prior, points);
    const Index n = rows.rows();
    residuals_ = Eigen::VectorXd::Map(scores.data(), n).cast<float>() - PriorMeans(prior, rows);
    prior.amplitude = 0;
    trend_ = Covariances(prior, rows, rows);
    differences_.resize(n * (n - 1) / 2, rows.cols());
    for (Index f = 0; f < rows.cols(); ++f) {
      ForEachColumn([&](Index i, Index first, Index count) {
        differences_.col(f).segment(first, count) =
            (rows.col(f).tail(count).array() - rows(i, f)).square().min(1.0F);
      });
    }
  }

  // Returns the gradient of the log likelihood with respect to the logarithm of each setting.
  ArrayXf Gradient(const ArrayXf& settings) const {
    const Index features = differences_.cols();
    const float amplitude = settings[features];
    const float noise = settings[features + 1];
    const ArrayXf distances = differences_ * settings.head(features).matrix();
    const ArrayXf covariances = amplitude * Matern(distances);
    const MatrixXf by_entry = CovarianceGradient(covariances, amplitude + noise + kMinNoise);
    ArrayXf by_pair(distances.size());
    ForEachColumn([&](Index i, Index first, Index count) {
      by_pair.segment(first, count) = by_entry.col(i).tail(count);
    });
    const VectorXf by_distance = amplitude * by_pair * MaternDerivative(distances);
    ArrayXf gradient(settings.size());
    for (Index f = 0; f < features; ++f) {
      gradient[f] = settings[f] * differences_.col(f).dot(by_distance);
    }
    gradient[features] = (by_pair * covariances).sum() + amplitude * by_entry.trace() / 2;
    gradient[features + 1] = noise * by_entry.trace() / 2;
    return gradient;
  }

 private:
  // Calls `visit` with each column's number, its first pair, and its count of pairs.
  template <typename Visit>
  void ForEachColumn(Visit visit) const {
    Index first = 0;
    for (Index i = 0; i < residuals_.size(); ++i) {
      const Index count = residuals_.size() - 1 - i;
      visit(i, first, count);
      first += count;
    }
  }

  // Returns twice the derivative of the log likelihood by each entry of the covariance matrix.
  MatrixXf CovarianceGradient(const ArrayXf& pair_covariances, float variance) const {
    MatrixXf matrix = trend_;
    ForEachColumn([&](Index i, Index first, Index count) {
      matrix(i, i) += variance;
      matrix.col(i).tail(count).array() += pair_covariances.segment(first, count);
    });
    MatrixXf inverse = MatrixXf::Identity(matrix.rows(), matrix.cols());
    matrix.llt().solveInPlace(inverse);
    const VectorXf solved = inverse * residuals_;
    return solved * solved.transpose() - inverse;
  }

  VectorXf residuals_;
  MatrixXf trend_;        // The covariances that no setting changes.
  MatrixXf differences_;  // The squared difference for each pair and feature.
};

// Uses resilient propagation, which needs only the gradient's signs and so cannot diverge. Each
// logarithm has a normal prior of deviation 1 around `centre`.
ArrayXf MaximizePosterior(const Likelihood& likelihood, const ArrayXf& centre) {
  ArrayXf logs = centre;
  ArrayXf steps = ArrayXf::Constant(centre.size(), kFirstStep);
  ArrayXf previous = ArrayXf::Zero(centre.size());
  for (int step = 0; step < kSteps; ++step) {
    const ArrayXf gradient = likelihood.Gradient(logs.exp()) - (logs - centre);
    for (Index i = 0; i < logs.size(); ++i) {
      if (gradient[i] * previous[i] < 0) steps[i] /= 2;
      if (gradient[i] * previous[i] > 0) steps[i] = std::min(steps[i] * kStepGrowth, kMaxStep);
      logs[i] += gradient[i] > 0 ? steps[i] : -steps[i];
    }
    previous = gradient;
  }
  return logs;
}

}  // namespace

Hyperparameters FitHyperparameters(const Hyperparameters& prior, const std::vector<Point>& points,
                                   const std::vector<double>& scores) {
  if (std::ssize(points) < kMinPoints) return prior;
  const Index features = std::ssize(prior.features);
  ArrayXf settings(features + 2);
  for (Index f = 0; f < features; ++f)
    settings[f] = std::max(static_cast<float>(prior.features[f].weight), kMinWeight);
  settings[features] = static_cast<float>(prior.amplitude);
  settings[features + 1] = static_cast<float>(prior.noise);

  settings = MaximizePosterior(Likelihood(prior, points, scores), settings.log()).exp();

  Hyperparameters hyperparameters = prior;
  for (Index f = 0; f < features; ++f) {
    if (prior.features[f].weight > 0) hyperparameters.features[f].weight = settings[f];
  }
  hyperparameters.amplitude = settings[features];
  hyperparameters.noise = settings[features + 1] + kMinNoise;
  return hyperparameters;
}

}  // namespace hone
