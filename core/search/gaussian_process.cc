#include "core/search/gaussian_process.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "core/search/covariance.h"

namespace hone {
namespace {

using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr float kMinVariance = 1e-6F;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// Sets the pending entries of `residuals`, which must be 0, to their means given the others. Those
// are the values that make the whitened residuals shortest.
void ImputePending(const MatrixXf& whitener, const std::vector<Index>& pending,
                   VectorXf& residuals) {
  if (pending.empty()) return;
  const MatrixXf columns = whitener(Eigen::all, pending);
  const MatrixXf precision = columns.transpose() * columns;
  const VectorXf projected = columns.transpose() * (whitener * residuals);
  const VectorXf imputed = precision.llt().solve(projected);
  residuals(pending) = -imputed;
}

}  // namespace

// The matrices have spare room; only `trial_count` trials and `query_count` queries are in use.
struct GaussianProcess::State {
  void Reserve(Index trials_wanted, Index queries_wanted) {
    const auto room = [](Index has, Index wanted) {
      return wanted <= has ? has : std::max(wanted + 8, has + has / 2);
    };
    const Index trial_room = room(trials.rows(), trials_wanted);
    const Index query_room = room(queries.rows(), queries_wanted);
    if (trial_room > trials.rows())
      whitener.conservativeResizeLike(MatrixXf::Zero(trial_room, trial_room));
    trials.conservativeResize(trial_room, std::ssize(hyperparameters.features));
    queries.conservativeResize(query_room, std::ssize(hyperparameters.features));
    whitened.conservativeResize(query_room, trial_room);
    for (VectorXf* each : {&prior_means, &means, &variances}) each->conservativeResize(query_room);
  }

  auto Trials() const { return trials.topRows(trial_count); }
  auto Whitener() const { return whitener.topLeftCorner(trial_count, trial_count); }
  auto Whitened() const { return whitened.topLeftCorner(query_count, trial_count); }

  Hyperparameters hyperparameters;
  Index trial_count = 0;
  Index query_count = 0;
  MatrixXf trials;
  MatrixXf queries;
  MatrixXf whitener;  // The inverse of the Cholesky factor of the trials' covariances.
  MatrixXf whitened;  // Each query's covariances with the trials, after the whitener.
  // These have an entry for each query.
  VectorXf prior_means;
  VectorXf means;
  VectorXf variances;
  // These come from the latest scores.
  VectorXf whitened_residuals;
  float best_score = 0;
};

GaussianProcess::GaussianProcess(Hyperparameters hyperparameters)
    : state_(std::make_unique<State>()) {
  state_->hyperparameters = std::move(hyperparameters);
  state_->Reserve(1, 1);
}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::AddTrial(const Point& point) {
  State& s = *state_;
  const Index n = s.trial_count;
  s.Reserve(n + 1, s.query_count);
  const MatrixXf row = ToRows(s.hyperparameters, {point});
  const VectorXf factor = s.Whitener() * Covariances(s.hyperparameters, s.Trials(), row).col(0);
  const float variance =
      std::max(PriorVariances(s.hyperparameters, row)[0] - factor.squaredNorm(), 0.0F);
  const float deviation = std::sqrt(variance + static_cast<float>(s.hyperparameters.noise));
  const VectorXf inverse_row = s.Whitener().transpose() * factor;
  s.whitener.row(n).head(n) = inverse_row.transpose() / -deviation;
  s.whitener(n, n) = 1 / deviation;

  VectorXf column = Covariances(s.hyperparameters, s.queries.topRows(s.query_count), row);
  column.noalias() -= s.Whitened() * factor;
  column /= deviation;
  s.whitened.col(n).head(s.query_count) = column;
  s.variances.head(s.query_count) -= column.cwiseAbs2();
  s.trials.row(s.trial_count++) = row;
  s.whitened_residuals.resize(0);
}

void GaussianProcess::AddQueries(const std::vector<Point>& points) {
  State& s = *state_;
  const MatrixXf rows = ToRows(s.hyperparameters, points);
  const Index first = s.query_count;
  const Index count = rows.rows();
  s.Reserve(s.trial_count, first + count);
  const MatrixXf whitened =
      Covariances(s.hyperparameters, rows, s.Trials()) * s.Whitener().transpose();
  s.queries.middleRows(first, count) = rows;
  s.whitened.block(first, 0, count, s.trial_count) = whitened;
  s.variances.segment(first, count) =
      PriorVariances(s.hyperparameters, rows) - whitened.rowwise().squaredNorm();
  VectorXf means = PriorMeans(s.hyperparameters, rows);
  s.prior_means.segment(first, count) = means;
  if (s.whitened_residuals.size() > 0) means.noalias() += whitened * s.whitened_residuals;
  s.means.segment(first, count) = means;
  s.query_count += count;
}

void GaussianProcess::SetScores(const std::vector<std::optional<double>>& scores) {
  State& s = *state_;
  const VectorXf prior_means = PriorMeans(s.hyperparameters, s.Trials());
  VectorXf residuals = VectorXf::Zero(s.trial_count);
  std::vector<Index> pending;
  for (Index i = 0; i < s.trial_count; ++i) {
    if (const std::optional<double>& score = scores[i]) {
      residuals[i] = static_cast<float>(*score) - prior_means[i];
    } else {
      pending.push_back(i);
    }
  }
  ImputePending(s.Whitener(), pending, residuals);
  s.whitened_residuals = s.Whitener() * residuals;
  s.means.head(s.query_count) =
      s.prior_means.head(s.query_count) + s.Whitened() * s.whitened_residuals;
  s.best_score = scores.empty() ? 0 : (residuals + prior_means).maxCoeff();
}

double GaussianProcess::ExpectedImprovement(int query) const {
  const double deviation = std::sqrt(std::max(state_->variances[query], kMinVariance));
  const double z = (state_->means[query] - state_->best_score) / deviation;
  const double chance = std::erfc(-z / std::numbers::sqrt2) / 2;
  return deviation * (z * chance + kNormalPeak * std::exp(-z * z / 2));
}

double GaussianProcess::ImprovementBound(int query) const {
  const double lead = state_->means[query] - state_->best_score;
  if (lead > 0) return std::numeric_limits<double>::infinity();
  const double variance = std::max(state_->variances[query], kMinVariance);
  const double z2 = lead * lead / variance;
  // Below the best, the improvement is under deviation * density / (1 + z^2). A few terms of the
  // exponential's series bound the density.
  return kNormalPeak * std::sqrt(variance) / ((1 + z2) * (1 + z2 / 2 + z2 * z2 / 8));
}

std::vector<double> GaussianProcess::Predict(const std::vector<Point>& points) const {
  const State& s = *state_;
  const MatrixXf rows = ToRows(s.hyperparameters, points);
  const VectorXf weights = s.Whitener().transpose() * s.whitened_residuals;
  const VectorXf means = PriorMeans(s.hyperparameters, rows) +
                         Covariances(s.hyperparameters, rows, s.Trials()) * weights;
  return {means.begin(), means.end()};
}

}  // namespace hone
