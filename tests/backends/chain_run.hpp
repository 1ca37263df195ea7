#pragma once

#include <vector>

#include "host/backends/host_launches.hpp"

namespace warpfrog {

// The buffers of one launch, for driving a back end without warm-up. Chains start at the origin.
struct ChainRun {
  ChainRun(int dimension, int chains, int draws, double step_size, int max_depth)
      : starts(size_t{1} * chains * dimension),
        step_sizes(chains, step_size),
        positions(starts.size() * draws),
        gradients(positions.size()),
        stats(size_t{1} * chains * draws),
        totals(chains),
        settings{.chains = chains,
                 .draws = draws,
                 .thin = 1,
                 .seed = 1,
                 .tuning = {.max_depth = max_depth},
                 .metric = {.dimension = dimension}} {
    metric.assign(settings.metric.stride(), 0);
    metric.resize(settings.metric.size(), 1);
  }

  void advance(Backend& backend) {
    Launch launch = settings;
    launch.metric.numbers = metric.data();
    launch.starts = starts.data();
    launch.step_sizes = step_sizes.data();
    launch.positions = positions.data();
    launch.gradients = gradients.data();
    launch.stats = stats.data();
    launch.totals = totals.data();
    DeviceArray<std::byte> block(backend.memory());
    advance_from_host(backend, launch, block);
  }

  std::vector<double> last_draws() const { return {positions.end() - std::ssize(starts), positions.end()}; }

  std::vector<double> metric;  // the identity
  std::vector<double> starts;
  std::vector<double> step_sizes;
  std::vector<double> positions;
  std::vector<double> gradients;
  std::vector<DrawStats> stats;
  std::vector<ChainTotals> totals;
  Launch settings;
};

}  // namespace warpfrog
