#include "tests/backends/calibration.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/samplers/chain.hpp"
#include "kernels/samplers/hmc.hpp"
#include "kernels/samplers/nuts.hpp"

namespace warpfrog {
namespace {

// The model: log_scale ~ normal(0, 1.5), effect ~ normal(0, exp(log_scale)) and y ~ normal(effect, 1).
constexpr int dimension = 2;
constexpr double prior_sd = 1.5;

// It suits the mouth of the funnel, and is unstable in a third of the prior.
constexpr double step_size = 1;

// The first draw is warm-up. The thinning is several autocorrelation times.
constexpr int simulations = 25000, draws = 4, thin = 25;

double log_density(double y, const double* point, double* gradient) {
  const double log_scale = point[0], scale = std::exp(log_scale);
  const double z = point[1] / scale, residual = y - point[1];
  gradient[0] = z * z - 1 - log_scale / (prior_sd * prior_sd);
  gradient[1] = residual - z / scale;
  return -(std::pow(log_scale / prior_sd, 2) + z * z + residual * residual) / 2 - log_scale;
}

// Returns [draw][dimension], from a chain that starts at the data.
template <class Sampler>
std::vector<double> sample(const Calibration& calibration, double y, u32 seed) {
  std::vector<double> positions(std::size_t{draws} * dimension);
  std::vector<DrawStats> stats(draws);
  ChainTotals totals{};
  const double start[dimension] = {0, y};
  MetricView metric{nullptr, dimension, 0};
  std::vector<double> identity(metric.stride(), 0);
  identity.resize(metric.size(), 1);
  metric.numbers = identity.data();
  const Launch launch{.chains = 1,
                      .draws = draws,
                      .thin = thin,
                      .seed = seed,
                      .tuning = calibration.tuning,
                      .metric = metric,
                      .starts = start,
                      .step_sizes = &step_size,
                      .positions = positions.data(),
                      .stats = stats.data(),
                      .totals = &totals};

  const int depth = calibration.tuning.max_depth;
  const int way_back = Sampler::vectors(depth) - AdaptiveStep::spare_vectors;
  std::vector<double> memory(static_cast<std::size_t>(Chain<Sampler>::vectors(depth)) * dimension);
  const Workspace<double, double*> work{memory.data(), dimension};
  Chain<Sampler> chain{};
  chain.start(Solo{}, work, launch, 0);
  for (bool is_running = true; is_running;) {
    const double density = log_density(y, &work[chain.position()][0], &work[chain.gradient()][0]);
    if (calibration.hides_the_way_back && chain.position() == way_back) work[chain.gradient()][0] = NAN;
    is_running = chain.resume(Solo{}, work, launch, density);
  }
  return positions;
}

// The mean of `statistic` over the ranks, less that over uniform ones, in standard errors.
double error_of(const std::array<int, draws>& counts, double (*statistic)(int rank)) {
  double observed = 0, mean = 0, square = 0;
  for (int rank = 0; rank < draws; ++rank) {
    observed += statistic(rank) * counts[rank] / simulations;
    mean += statistic(rank) / draws;
    square += std::pow(statistic(rank), 2) / draws;
  }
  return (observed - mean) / std::sqrt((square - mean * mean) / simulations);
}

template <class Sampler>
RankErrors calibrate(const Calibration& calibration) {
  std::array<int, draws> counts{};
  RandomStream random(1, 0, 0);
  for (u32 seed = 0; seed < simulations; ++seed) {
    const double log_scale = prior_sd * random.normal();
    const double y = std::hypot(std::exp(log_scale), 1) * random.normal();
    const std::vector<double> positions = sample<Sampler>(calibration, y, seed);
    int rank = 0;
    for (std::size_t draw = 1; draw < draws; ++draw) rank += positions[draw * dimension] < log_scale;
    ++counts[rank];
  }
  return {error_of(counts, [](int rank) { return 1.0 * rank; }),
          error_of(counts, [](int rank) { return std::pow(rank - (draws - 1) / 2.0, 2); })};
}

}  // namespace

RankErrors calibrate_nuts(const Calibration& calibration) { return calibrate<Nuts>(calibration); }
RankErrors calibrate_hmc(const Calibration& calibration) { return calibrate<Hmc>(calibration); }

}  // namespace warpfrog
