#include "host/inference/starts/starts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/inference/chains/integers.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/inference/incidents/explain.hpp"
#include "host/inference/starts/given_starts.hpp"
#include "host/inference/starts/prior_starts.hpp"
#include "host/support/option_text.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

constexpr u32 purpose = 0x80000001U;
constexpr int attempts = 100;

using Point = std::vector<double>;

constexpr int usual_attempts = attempts / 4;

// Later attempts are also made nearer zero, where overflow is less likely, and farther out.
double radius_for(int attempt, double radius) {
  constexpr double factors[] = {1, 0.25, 0.02, 3, 10};
  return attempt < usual_attempts ? radius : radius * factors[attempt % std::size(factors)];
}

// Every other one of the later attempts takes what it can from the prior, which may be far from zero.
Point propose(const Model& model, const SampleOptions& options, const std::vector<Support>& integers,
              PriorStarts& prior, std::size_t superchain, int attempt) {
  RandomStream random(options.seed, superchain, purpose, static_cast<u64>(attempt) << 32);
  Point point(model.dimension());
  const auto continuous = std::span(point).first(model.dimension() - model.integers());
  for (double& x : continuous) x = radius_for(attempt, options.init_radius) * (2 * random.uniform() - 1);
  if (attempt >= usual_attempts && attempt % 2 == 1) {
    const Point drawn = prior.draw(superchain * attempts + attempt);
    for (std::size_t i = 0; i < continuous.size(); ++i)
      continuous[i] = std::isfinite(drawn[i]) ? drawn[i] : continuous[i];
  }
  propose_integers(integers, superchain, random, std::span(point).last(model.integers()));
  if (!options.init_values.empty())
    model.unconstrain(given_start(model, options.init_values, superchain), point);
  return point;
}

bool is_valid(const Densities& densities, std::size_t index, std::size_t dimension) {
  const double* gradient = densities.gradients.data() + index * dimension;
  return std::isfinite(densities.log_densities[index]) &&
         std::all_of(gradient, gradient + dimension, [](double g) { return std::isfinite(g); });
}

[[noreturn]] void explain_failure(const Model& model, const Point& point, std::string_view whose) {
  std::string cause = "The log density is finite there, but its gradient is not.";
  try {
    model.interpret_log_density(point);
  } catch (const DomainError& error) {
    cause = error.what();
  }
  throw UserError(
      fmt::format("no valid starting point in {} attempts for {}. Check that the parameters' declared bounds "
                  "match the model's support, or give starting values with {}. At the first attempt:\n{}",
                  attempts, whose, option_name("init"), cause));
}

}  // namespace

void find_starts(ChainSet& chain_set, const Model& model, const SampleOptions& options) {
  const std::size_t dimension = model.dimension(), width = chain_set.width();
  const std::vector<double> constants = chain_set.constants;
  const std::vector<Support> integers = integer_supports(model);
  // A chain that was given its own start must not get another's.
  const bool are_shared = !count_given_starts(model, options);
  PriorStarts prior(model, options.seed);
  std::vector<Point> starts;
  std::vector<Point> own_starts(chain_set.superchains);
  for (int attempt = 0; attempt < attempts && starts.size() < chain_set.superchains; ++attempt) {
    throw_if_stopped();
    std::vector<double> points;
    for (std::size_t superchain = 0; superchain < chain_set.superchains; ++superchain) {
      const Point point = propose(model, options, integers, prior, superchain, attempt);
      points.insert(points.end(), point.begin(), point.end());
      std::copy_n(constants.data() + superchain * (constants.size() / chain_set.superchains),
                  chain_set.constant_count, std::back_inserter(points));
    }
    if (!integers.empty()) repair_integers(chain_set, attempt, points);
    const Densities densities = chain_set.backend.evaluate(points.data(), chain_set.superchains);
    chain_set.gradients += chain_set.superchains;
    for (std::size_t i = 0; i < chain_set.superchains; ++i) {
      const double* point = points.data() + i * width;
      if (attempt == 0) stop_at_fault(model, {point, dimension}, densities.log_densities[i]);
      if (!is_valid(densities, i, width) || !own_starts[i].empty()) continue;
      starts.emplace_back(point, point + width);
      if (!are_shared) own_starts[i] = starts.back();
    }
  }
  if (!are_shared) starts = std::move(own_starts);
  if (starts.empty()) explain_failure(model, propose(model, options, integers, prior, 0, 0), "each chain");
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (!are_shared && starts[i].empty())
      explain_failure(model, propose(model, options, integers, prior, i, 0), fmt::format("chain {}", i + 1));
  }

  // Where valid points are scarce, superchains share them.
  std::vector<double> points;
  for (const Point& start : starts) points.insert(points.end(), start.begin(), start.end());
  chain_set.place_superchains(points);
  chain_set.constants = constants;
  if (chain_set.walkers > 0) scatter_walkers(chain_set, first_indexes(chain_set.chains));
}

}  // namespace warpfrog
