// Answers the kernel of chains as if the model were normal.stan and the sampler perfect: every draw is an
// independent draw of a standard normal.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "bench/stand_in/stand_in.hpp"
#include "kernels/cuda/arguments.hpp"
#include "kernels/math/normal.hpp"

namespace warpfrog::stand_in {
namespace {

// Making each number afresh would take minutes for a large run. A draw is instead a random stretch of this
// ring of the normal's quantiles, in random order.
constexpr std::size_t ring_size = std::size_t{1} << 20;

const std::vector<double>& ring() {
  static const std::vector<double> numbers = [] {
    std::vector<double> quantiles(ring_size);
    for (std::size_t i = 0; i < ring_size / 2; ++i) {
      quantiles[i] = math::normal_quantile((static_cast<double>(i) + 0.5) / ring_size);
      quantiles[ring_size - 1 - i] = -quantiles[i];
    }
    std::shuffle(quantiles.begin(), quantiles.end(), std::mt19937_64(1));
    return quantiles;
  }();
  return numbers;
}

// SplitMix64's finaliser.
u64 mix(u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

void draw(u64 key, int dimension, double* x) {
  const double* const numbers = ring().data();
  for (int i = 0; i < dimension; ++i) x[i] = numbers[(key + i) % ring_size];
}

// Also writes the gradient, unless that is null.
double log_density(const double* x, int dimension, double* gradient) {
  if (gradient) std::transform(x, x + dimension, gradient, std::negate());
  return -0.5 * std::transform_reduce(x, x + dimension, x, 0.0);
}

// The part of the chain's position that the sampler would see, for a metric that is taken to be diagonal.
void whiten(const MetricView& metric, const double* x, double* z) {
  for (int i = 0; i < metric.dimension; ++i) z[i] = (x[i] - metric.centre()[i]) / metric.scale()[i];
}

void run_chain(const Launch& launch, int chain) {
  constexpr short depth = 3;
  constexpr int steps = (1 << depth) - 1;
  const int dimension = launch.metric.dimension;
  std::vector<double> spare(dimension);
  ChainTotals totals{.step_size = launch.step_sizes[chain]};
  for (int kept = 0; kept < launch.draws; ++kept) {
    // It meets the usual target at a step of 0.5.
    const double step_size = totals.step_size, acceptance = std::exp(-0.9 * step_size * step_size);
    totals.step_size *= std::exp(launch.tuning.step_gain * (acceptance - launch.tuning.target_accept));
    totals.acceptance += acceptance * launch.thin;
    totals.gradients += steps * launch.thin;

    const u64 transition = launch.first_transition + kept * launch.thin;
    const u64 key = mix(mix(u64{launch.seed} << 32 | (launch.first_chain + chain)) + transition);
    const i64 row = i64{kept} * launch.chains + chain;
    double* const x = launch.positions + row * dimension;
    draw(key, dimension, x);
    const double density =
        log_density(x, dimension, launch.gradients ? launch.gradients + row * dimension : nullptr);
    draw(mix(key), dimension, spare.data());
    const double energy = -density - log_density(spare.data(), dimension, nullptr);
    launch.stats[row] = {density, energy, acceptance, step_size, steps, depth, 0};
    if (launch.ends) whiten(launch.metric, x, launch.ends + i64{chain} * dimension);
  }
  launch.totals[chain] = totals;
}

void run_chains(const Grid&, const gpu::ChainArguments& arguments) {
  const Launch& launch = arguments.launch;
  if (!arguments.log_densities) note_chains(launch.tuning.step_gain > 0);
  for (int resident = 0; resident < arguments.chains; ++resident) {
    const int chain = arguments.first_chain + resident, dimension = launch.metric.dimension;
    const i64 row = i64{chain} * dimension;
    if (arguments.log_densities) {
      arguments.log_densities[chain] = log_density(launch.starts + row, dimension, launch.gradients + row);
    } else {
      run_chain(launch, chain);
    }
    arguments.running[resident] = 0;
  }
}

const Answer chains("warpfrog_kernel", "run_chains<", run_chains);

}  // namespace
}  // namespace warpfrog::stand_in
