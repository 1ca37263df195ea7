#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "host/backends/choose.hpp"
#include "host/sampling/integers.hpp"
#include "host/sampling/sample.hpp"

namespace warpfrog {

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
  const IntegerPlan plan = trace_with_integers(model);
  const Placement placement = choose_backend(plan, nuts_sampler(), device, {}, {0, 0});
  if (points.empty()) return {};
  const Densities densities = placement.backend->evaluate(rows.data(), points.size());
  std::vector<PointDensity> results;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double value = holds_valid_integers(plan, points[i]) ? densities.log_densities[i] : undefined;
    const double* gradient = densities.gradients.data() + i * dimension;
    results.push_back({std::isfinite(value) ? value : -std::numeric_limits<double>::infinity(),
                       {gradient, gradient + plan.continuous()}});
  }
  return results;
}

}  // namespace warpfrog
