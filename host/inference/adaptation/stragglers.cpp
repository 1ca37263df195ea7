#include "host/inference/adaptation/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfrog {
namespace {

// In a normal mode, the mean square of a gradient is the inverse of the variance.
std::vector<double> log_volumes_from_gradients(const History& history, std::size_t draws) {
  std::vector<double> volumes(history.chains);
  for (std::size_t chain = 0; chain < history.chains; ++chain) {
    std::vector<double> squares(history.dimension);
    for (std::size_t draw = history.draws() - draws; draw < history.draws(); ++draw) {
      const double* gradient = history.gradient(draw, chain);
      for (std::size_t i = 0; i < history.dimension; ++i)
        squares[i] += gradient[i] * gradient[i] / static_cast<double>(draws);
    }
    for (const double square : squares) volumes[chain] -= std::log(std::max(square, 1e-100)) / 2;
  }
  return volumes;
}

// A fraction of how far a chain has lately been from where it is.
double probe_length(const History& history, std::size_t chain, std::size_t draws, std::size_t i) {
  const double now = history.position(history.draws() - 1, chain)[i];
  double farthest = 1e-8 * (1 + std::abs(now));
  for (std::size_t draw = history.draws() - draws; draw < history.draws(); ++draw) {
    farthest = std::max(farthest, std::abs(history.position(draw, chain)[i] - now));
  }
  return farthest / 4;
}

// From the density on both sides of each chain, a coordinate at a time. The spread of its draws would not do,
// because a random walk takes very long to fill a wide mode.
std::vector<double> log_volumes_from_probes(ChainSet& chain_set, const History& history, std::size_t draws) {
  std::vector<std::size_t> chains(chain_set.chains);
  std::iota(chains.begin(), chains.end(), 0);
  std::vector<double> points = chain_set.positions;
  const std::vector<double> middle = chain_set.evaluate(points.data(), chains).log_densities;
  std::vector<double> volumes(chains.size());
  for (std::size_t i = 0; i < history.dimension; ++i) {
    const auto move = [&](double side) {
      for (const std::size_t chain : chains) {
        const std::size_t k = chain * history.dimension + i;
        points[k] = chain_set.positions[k] + side * probe_length(history, chain, draws, i);
      }
      return points.data();
    };
    const std::vector<double> left = chain_set.evaluate(move(-1), chains).log_densities;
    const std::vector<double> right = chain_set.evaluate(move(1), chains).log_densities;
    move(0);
    for (const std::size_t chain : chains) {
      const double slope = (right[chain] - left[chain]) / 2;
      const double stiffness = slope * slope + std::abs(left[chain] + right[chain] - 2 * middle[chain]);
      // Beside a wall, or where the density is flat, the chain's own range must serve.
      const double lengths = std::isnormal(stiffness) ? 1 / std::sqrt(stiffness) : 4;
      volumes[chain] += std::log(lengths * probe_length(history, chain, draws, i));
    }
  }
  return volumes;
}

Standing measure(const History& history, std::size_t chain, std::size_t draws, double log_volume) {
  Standing standing;
  for (std::size_t draw = history.draws() - draws; draw < history.draws(); ++draw) {
    standing.log_density += history.log_density(draw, chain) / static_cast<double>(draws);
  }
  standing.log_mass = standing.log_density + log_volume;
  if (!std::isfinite(standing.log_mass)) standing.log_density = standing.log_mass = -1e300;
  return standing;
}

// Among many chains the very best is ahead by luck, so one a little behind it stands in.
Standing leader(std::vector<Standing> standings, double Standing::*measure) {
  const auto place = standings.begin() + static_cast<std::ptrdiff_t>(standings.size() / 64);
  std::nth_element(standings.begin(), place, standings.end(),
                   [&](const Standing& a, const Standing& b) { return a.*measure > b.*measure; });
  return *place;
}

}  // namespace

std::vector<Standing> rank_chains(ChainSet& chain_set, const History& history, std::size_t draws) {
  const std::vector<double> volumes = history.has_gradients
                                          ? log_volumes_from_gradients(history, draws)
                                          : log_volumes_from_probes(chain_set, history, draws);
  std::vector<Standing> standings;
  for (std::size_t chain = 0; chain < history.chains; ++chain)
    standings.push_back(measure(history, chain, draws, volumes[chain]));

  // Low density alone also describes a wide mode or a funnel's mouth, and low mass alone a chain beside one
  // that has not yet spread through its mode.
  // Nothing measures the volume of integers that are not summed out.
  const auto unsummed = static_cast<double>(history.unsummed_integers);
  // A large run keeps so few draws that some of its many chains would always lag by chance.
  const double noise = draws < 4 ? 6.0 / static_cast<double>(draws) : 1;
  const double margin =
      10 + 2 * std::sqrt(noise * (static_cast<double>(history.dimension) + unsummed)) + unsummed / 4;
  const Standing densest = leader(standings, &Standing::log_density);
  const Standing heaviest = leader(standings, &Standing::log_mass);
  for (Standing& own : standings) {
    const auto gap = [&](const Standing& other) {
      return std::min(other.log_density - own.log_density, other.log_mass - own.log_mass);
    };
    own.deficit = std::max(gap(densest), gap(heaviest)) - margin;
  }
  return standings;
}

std::vector<std::size_t> choose_donors(const std::vector<std::size_t>& stuck,
                                       const std::vector<Standing>& standings, std::size_t superchains) {
  const std::size_t size = standings.size() / superchains;
  std::vector<std::size_t> healthy;
  std::vector<std::vector<std::size_t>> healthy_within(superchains);
  for (std::size_t chain = 0; chain < standings.size(); ++chain) {
    if (standings[chain].is_straggler()) continue;
    healthy.push_back(chain);
    healthy_within[chain / size].push_back(chain);
  }
  std::vector<std::size_t> donors;
  for (const std::size_t chain : stuck) {
    const std::size_t superchain = chain / size;
    const std::vector<std::size_t>& own = healthy_within[superchain];
    donors.push_back(own.empty() ? healthy[superchain * healthy.size() / superchains]
                                 : own[chain % own.size()]);
  }
  return donors;
}

}  // namespace warpfrog
