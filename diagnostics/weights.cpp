#include "diagnostics/weights.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <random>

namespace warpfrog {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Returns a matrix [observation][model] of scores, minus each observation's best score.
MatrixXd relative_scores(const PointwiseScores& elpd) {
  MatrixXd scores(elpd[0].size(), elpd.size());
  for (Eigen::Index model = 0; model < scores.cols(); ++model) {
    scores.col(model) = VectorXd::Map(elpd[model].data(), scores.rows());
  }
  return scores.colwise() - scores.rowwise().maxCoeff();
}

VectorXd softmax(const VectorXd& x) {
  const VectorXd shares = (x.array() - x.maxCoeff()).exp();
  return shares / shares.sum();
}

std::vector<double> normalized(const VectorXd& weights) {
  const VectorXd shares = weights / weights.sum();
  return {shares.begin(), shares.end()};
}

// Takes a Newton step up mean(log(densities w)) - sum(w) + barrier sum(log w), in relative changes of w.
// Without the barrier the maximum has sum(w) = 1 by itself. Returns the gain that the full step promised.
double climb(const MatrixXd& densities, double barrier, VectorXd& weights) {
  const auto count = static_cast<double>(densities.rows());
  const VectorXd mixture = densities * weights;
  const MatrixXd shares = mixture.cwiseInverse().asDiagonal() * densities * weights.asDiagonal();
  const VectorXd slope = (shares.colwise().mean().transpose() - weights).array() + barrier;
  MatrixXd curvature = shares.transpose().lazyProduct(shares) / count;
  curvature.diagonal().array() += barrier;
  const VectorXd step = curvature.ldlt().solve(slope);
  const VectorXd change = shares * step;
  const auto gain = [&](double length) {
    return (length * change).array().log1p().mean() - length * weights.dot(step) +
           barrier * (length * step).array().log1p().sum();
  };
  const double promised = slope.dot(step);
  double length = 0.99 / std::max(0.99, -step.minCoeff());
  while (length > 1e-10 && !(gain(length) >= 0.1 * length * promised)) length /= 2;
  weights.array() *= 1 + length * step.array();
  return promised;
}

}  // namespace

// This is an interior-point method, since the usual fixed-point iteration is slow for similar models.
std::vector<double> stacking_weights(const PointwiseScores& elpd) {
  constexpr int most_steps = 50;
  const MatrixXd densities = relative_scores(elpd).array().exp();
  VectorXd weights = VectorXd::Constant(densities.cols(), 1 / static_cast<double>(densities.cols()));
  for (int digits = 1; digits <= 13; ++digits) {
    const double barrier = std::pow(10.0, -digits);
    for (int step = 0; step < most_steps; ++step) {
      if (climb(densities, barrier, weights) < 1e-3 * barrier) break;
    }
  }
  return normalized(weights);
}

std::vector<double> pseudo_bma_weights(const PointwiseScores& elpd) {
  return normalized(softmax(relative_scores(elpd).colwise().sum()));
}

std::vector<double> bootstrapped_pseudo_bma_weights(const PointwiseScores& elpd) {
  constexpr int replicates = 1000;
  const MatrixXd scores = relative_scores(elpd);
  std::mt19937_64 generator(1);
  std::exponential_distribution<double> exponential;
  VectorXd counts(scores.rows());
  VectorXd weights = VectorXd::Zero(scores.cols());
  for (int replicate = 0; replicate < replicates; ++replicate) {
    for (double& count : counts) count = exponential(generator);
    weights += softmax(scores.transpose() * counts / counts.mean());
  }
  return normalized(weights);
}

}  // namespace warpfrog
