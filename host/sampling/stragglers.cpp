#include "host/sampling/stragglers.hpp"

#include <algorithm>
#include <cmath>

namespace warpfrog {
namespace {

// In a normal mode, the mean square of a gradient is the inverse of the variance. So, nearly, is the inverse
// of the mean square of a jump between draws that are far apart.
double log_volume(const Trace& trace, std::size_t chain, std::size_t draws) {
  std::vector<double> squares(trace.dimension);
  for (std::size_t draw = trace.draws() - draws; draw < trace.draws(); ++draw) {
    const double* now = trace.has_gradients ? trace.gradient(draw, chain) : trace.position(draw, chain);
    const double* first = trace.position(trace.draws() - draws, chain);
    for (std::size_t i = 0; i < trace.dimension; ++i) {
      const double term = trace.has_gradients ? now[i] : now[i] - first[i];
      squares[i] += term * term / static_cast<double>(draws);
    }
  }
  double sum = 0;
  for (const double square : squares) sum += std::log(std::max(square, 1e-100)) / 2;
  return trace.has_gradients ? -sum : sum;
}

Standing measure(const Trace& trace, std::size_t chain, std::size_t draws) {
  Standing standing;
  for (std::size_t draw = trace.draws() - draws; draw < trace.draws(); ++draw) {
    standing.log_density += trace.log_density(draw, chain) / static_cast<double>(draws);
  }
  standing.log_mass = standing.log_density + log_volume(trace, chain, draws);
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

std::vector<Standing> rank_chains(const Trace& trace, std::size_t draws) {
  std::vector<Standing> standings;
  for (std::size_t chain = 0; chain < trace.chains; ++chain)
    standings.push_back(measure(trace, chain, draws));

  // Low density alone also describes a wide mode or a funnel's mouth, and low mass alone a chain beside one
  // that has not yet spread through its mode.
  // Nothing measures the volume of integers that are not summed out.
  const auto unsummed = static_cast<double>(trace.unsummed_integers);
  const double margin = 10 + 2 * std::sqrt(static_cast<double>(trace.dimension) + unsummed) + unsummed / 4;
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
