#include "host/inference/density.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/inference/chains/integers.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

CompiledDensity::CompiledDensity(const Model& model, const std::string& device)
    : dimension_(model.dimension()),
      plan_(trace_with_integers(model)),
      placement_(choose_backend(plan_, nuts_sampler(), device, {}, {0, 0})) {}

Densities CompiledDensity::evaluate(const double* points, std::size_t count) const {
  if (count == 0) return {};
  Densities densities = placement_.backend->evaluate(points, count);
  const std::size_t continuous = plan_.continuous();
  double* const gradients = densities.gradients.data();
  for (std::size_t i = 0; i < count; ++i) {
    double& value = densities.log_densities[i];
    if (!std::isfinite(value) || !holds_valid_integers(plan_, {points + i * dimension_, dimension_}))
      value = -std::numeric_limits<double>::infinity();
    if (i > 0 && continuous < dimension_)
      std::copy_n(gradients + i * dimension_, continuous, gradients + i * continuous);
  }
  densities.gradients.resize(count * continuous);
  return densities;
}

std::vector<PointDensity> evaluate_density(const Model& model, const std::vector<std::vector<double>>& points,
                                           const std::string& device) {
  const std::size_t dimension = model.dimension();
  std::vector<double> rows;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].size() != dimension) {
      throw UserError(fmt::format("point {} has {} numbers, but the model has {} unconstrained parameters",
                                  i + 1, points[i].size(), dimension));
    }
    rows.insert(rows.end(), points[i].begin(), points[i].end());
  }
  const Densities densities = CompiledDensity(model, device).evaluate(rows.data(), points.size());
  const std::size_t continuous = dimension - model.integers();
  std::vector<PointDensity> results;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double* gradient = densities.gradients.data() + i * continuous;
    results.push_back({densities.log_densities[i], {gradient, gradient + continuous}});
  }
  return results;
}

}  // namespace warpfrog
