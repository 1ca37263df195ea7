#include "host/inference/modes/chain_objective.hpp"

#include <cmath>

namespace warpfrog::modes {

Objective objective_of(ChainSet& chain_set) {
  const std::size_t width = chain_set.width();
  const auto evaluate = [&chain_set](const double* points, std::size_t count) {
    chain_set.gradients += count;
    return chain_set.density().evaluate(points, count);
  };
  if (chain_set.uses_gradient) return {width, evaluate};
  return {width, with_differences(evaluate, width, chain_set.dimension())};
}

double work_per_evaluation(const ChainSet& chain_set) {
  const auto dimension = static_cast<double>(chain_set.dimension());
  const double densities = chain_set.uses_gradient ? 1 : 2 * dimension + 1;
  // The optimiser runs on one lane of the host, where an operation costs several of a kernel's.
  return densities * chain_set.density().work() + 2000 + 200 * static_cast<double>(chain_set.width());
}

std::vector<Axis> axes_of(const Model& model) {
  std::vector<Axis> axes;
  for (const Support& support : model.supports()) {
    for (int i = 0; !support.is_integer && i < support.free_size; ++i) {
      const int bounds =
          support.is_tied ? 2 : std::isfinite(support.lower[i]) + std::isfinite(support.upper[i]);
      axes.push_back(bounds == 0 ? Axis::unbounded : bounds == 1 ? Axis::scale : Axis::bounded);
    }
  }
  axes.resize(model.dimension(), Axis::integer);
  return axes;
}

Location location_of(ChainSet& chain_set, std::size_t chain) {
  Location location{chain_set.points_of(std::span(&chain, 1)), chain_set.metric.scale};
  location.scales.resize(location.point.size());
  return location;
}

}  // namespace warpfrog::modes
