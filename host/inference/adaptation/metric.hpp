// The metric that all chains share, and its estimate from their draws and gradients.
#pragma once

#include <span>
#include <vector>

#include "host/inference/sample.hpp"

namespace warpfrog {

// The host's copy of the metric. MetricView explains the fields.
struct Metric {
  std::vector<double> centre;
  std::vector<double> scale;
  std::vector<double> directions;  // [rank][dimension]
  std::vector<double> stretches;

  static Metric identity(int dimension);

  int dimension() const { return static_cast<int>(scale.size()); }
  int rank() const { return static_cast<int>(stretches.size()); }

  // Returns the numbers in the layout of `MetricView::numbers`.
  std::vector<double> packed() const;
};

// Reads the user's `inv_metric`. Throws UserError unless it is a positive vector or positive definite matrix.
Metric given_metric(const Data& values, int dimension);

// Rows of positions and of their gradients. Without gradients, the metric is the covariance of the positions.
struct MetricSamples {
  std::vector<double> positions;
  std::vector<double> gradients;
};

// Both costs count multiply-adds.
struct MetricCosts {
  double gradient;
  double budget;  // what estimating the metric may cost
};

// A scale that the samples do not determine comes from `previous`. A given metric only gets a new centre.
Metric estimate_metric(MetricSamples samples, const Metric& previous, MetricKind kind,
                       const MetricCosts& costs);

}  // namespace warpfrog
