// Weights for averaging models' predictions (Yao, Vehtari, Simpson and Gelman 2018).
#pragma once

#include <vector>

namespace warpfrog {

// Indexed [model][observation].
using PointwiseScores = std::vector<std::vector<double>>;

// Returns the weights of the mixture with the best log score. Models that predict alike share equally.
std::vector<double> stacking_weights(const PointwiseScores& elpd);

// Returns weights in proportion to exp(elpd).
std::vector<double> pseudo_bma_weights(const PointwiseScores& elpd);

// Returns the mean pseudo-BMA weights over a Bayesian bootstrap of the observations, with a fixed seed.
std::vector<double> bootstrapped_pseudo_bma_weights(const PointwiseScores& elpd);

}  // namespace warpfrog
