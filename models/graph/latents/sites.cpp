// Fits each site to the mean slope and the mean curvature of the density in its node.
#include <algorithm>
#include <cmath>

#include "models/graph/evaluate.hpp"
#include "models/graph/hash.hpp"
#include "models/graph/latents/quadratic.hpp"

namespace warpfrog::latents {
namespace {

// A difference over part of the posterior's width sees the kink of an absolute value, as a derivative would
// not. The median keeps heavy tails from setting that width.
double probing_step(const std::vector<std::vector<double>>& arguments, int site) {
  std::vector<double> gaps;
  for (std::size_t k = 0; k < arguments.size(); ++k)
    gaps.push_back(
        std::abs(arguments[k][site] - arguments[(k + arguments.size() / 2) % arguments.size()][site]));
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle / 2 + 1e-8 * (1 + std::abs(arguments[0][site]));
}

struct SiteSums {
  double count = 0, value = 0, slope = 0, curvature = 0;
};

}  // namespace

// All nodes move at once. Their directions look random, so what one does to another's slope averages out.
std::vector<double> fit_sites(const Remainder& remainder, std::span<const double> points) {
  if (remainder.sites == 0) return {};
  std::vector<std::vector<double>> arguments;
  const std::size_t width = remainder.arguments.inputs();
  for (std::size_t first = 0; first < points.size(); first += width)
    arguments.push_back(evaluate(remainder.arguments, points.subspan(first, width), false).outputs);
  std::vector<double> steps(remainder.sites);
  for (int site = 0; site < remainder.sites; ++site) steps[site] = probing_step(arguments, site);

  std::vector<SiteSums> sums(remainder.sites);
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::vector<double>& here = arguments[k];
    std::vector<double> moved = here;
    for (int site = 0; site < remainder.sites; ++site)
      moved[site] +=
          (mix_hash(mix_hash(mix_hash(1, site), k / 2), 0) >> 32 & 1) == k % 2 ? steps[site] : -steps[site];
    const std::vector<double> slopes = evaluate(remainder.density, here).gradient;
    const std::vector<double> moved_slopes = evaluate(remainder.density, moved).gradient;
    for (int site = 0; site < remainder.sites; ++site) {
      const double curvature = (slopes[site] - moved_slopes[site]) / (moved[site] - here[site]);
      if (!std::isfinite(curvature)) continue;
      SiteSums& own = sums[site];
      own = {own.count + 1, own.value + here[site], own.slope + slopes[site], own.curvature + curvature};
    }
  }

  std::vector<double> table;
  for (const SiteSums& own : sums) {
    const double count = std::max(own.count, 1.0), h = std::max(own.curvature / count, 0.0);
    table.insert(table.end(), {(own.slope + h * own.value) / count, h});
  }
  return table;
}

}  // namespace warpfrog::latents
