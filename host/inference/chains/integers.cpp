#include "host/inference/chains/integers.hpp"

#include <algorithm>
#include <cmath>

namespace warpfrog {
namespace {

constexpr double start_radius = 10;

// A wide range is often just a loose bound on a count, but it may also be that of a change point, whose modes
// can lie anywhere. So some starts cover it.
double widest_start(std::size_t superchain) { return superchain % 2 == 1 ? 1e7 : 1e4; }

}  // namespace

std::vector<Support> integer_supports(const Model& model) {
  if (model.integers() == 0) return {};
  std::vector<Support> supports = model.supports();
  std::erase_if(supports, [](const Support& support) { return !support.is_integer; });
  return supports;
}

IntegerPlan trace_with_integers(const Model& model) {
  if (model.integers() == 0) return {model.trace_log_density()};
  return plan_integers(model.trace_log_density(Graph::no_arrays), integer_supports(model));
}

bool holds_valid_integers(const IntegerPlan& plan, std::span<const double> point) {
  for (const IntegerGroup& group : plan.groups) {
    for (std::size_t i = 0; i < group.support.lower.size(); ++i) {
      const double x = point[group.first_input + i];
      if (x != std::floor(x) || x < group.support.lower[i] || x > group.support.upper[i]) return false;
    }
  }
  return true;
}

void propose_integers(std::span<const Support> supports, std::size_t superchain, RandomStream& random,
                      std::span<double> integers) {
  auto next = integers.begin();
  for (const Support& support : supports) {
    for (std::size_t i = 0; i < support.lower.size(); ++i) {
      double lower = support.lower[i], upper = support.upper[i];
      if (upper - lower > widest_start(superchain)) {
        const double anchor = std::clamp(0.0, lower, upper);
        lower = std::max(lower, anchor - start_radius);
        upper = std::min(upper, anchor + start_radius);
      }
      *next++ = lower + std::floor(random.uniform() * (upper - lower + 1));
    }
  }
}

void repair_integers(ChainSet& chain_set, int attempt, std::vector<double>& points) {
  // The search needs 32 sweeps to span all integers, but a hopeless model should be refused soon.
  const int repairing_sweeps = attempt < 3 ? 32 : 3;
  const std::size_t count = chain_set.superchains, width = points.size() / count;
  ChainSet starts(chain_set.backend,
                  {.chains = count,
                   .superchains = count,
                   .integer_count = chain_set.integer_count,
                   .constant_count = chain_set.constant_count},
                  chain_set.seed, Metric::identity(static_cast<int>(chain_set.dimension())));
  starts.step_sizes.assign(count, 1);
  starts.place_superchains(points);
  for (int sweep = 0; sweep < repairing_sweeps; ++sweep) {
    const std::vector<double> log_densities = starts.density().evaluate(points.data(), count).log_densities;
    if (std::ranges::all_of(log_densities, [](double x) { return std::isfinite(x); })) break;
    starts.warm_up(0, 1, {.max_depth = 1});
    const std::vector<double> swept = starts.points_of(first_indexes(count));
    for (std::size_t k = 0; k < count; ++k) {
      if (!std::isfinite(log_densities[k])) std::copy_n(&swept[k * width], width, &points[k * width]);
    }
  }
  chain_set.gradients += 2 * starts.gradients;
}

}  // namespace warpfrog
