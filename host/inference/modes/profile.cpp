#include "host/inference/modes/profile.hpp"

#include <algorithm>
#include <cmath>

#include "host/inference/modes/climb.hpp"
#include "host/inference/modes/curvature.hpp"

namespace warpfrog::modes {
namespace {

// Once the log marginal is this far below its peak, what lies beyond is no longer worth weighing.
constexpr double deepest_fall = 15;

// Integrates exp(y) over a unit interval in which y goes linearly from `from` to `to`.
double integral_of_exp(double from, double to) {
  return std::abs(to - from) < 1e-6 ? std::exp(from) : (std::exp(to) - std::exp(from)) / (to - from);
}

}  // namespace

std::vector<Slice> profile(Objective& objective, const Location& start, std::size_t coordinate,
                           const std::vector<double>& values) {
  std::vector<Location> starts(values.size(), start);
  for (std::size_t k = 0; k < values.size(); ++k) {
    starts[k].point[coordinate] = values[k];
    starts[k].scales[coordinate] = 0;
  }
  std::vector<Slice> slices;
  std::vector<double> heights;
  double highest = -HUGE_VAL;
  for (const Climb& own : climb(objective, std::move(starts), {.most_evaluations = 100, .tolerance = 1e-3})) {
    const double height = weigh(objective, own.top).log_mass;
    if (!std::isfinite(height)) continue;
    slices.push_back({own.top.point, 0});
    heights.push_back(height);
    highest = std::max(highest, height);
    if (height < highest - deepest_fall) break;
  }
  if (slices.size() < 2) return {};
  for (std::size_t k = slices.size() - 1; k-- > 0;) {
    const double width = std::abs(slices[k + 1].peak[coordinate] - slices[k].peak[coordinate]);
    slices[k].mass_beyond =
        slices[k + 1].mass_beyond + width * integral_of_exp(heights[k] - highest, heights[k + 1] - highest);
  }
  const double total = slices.front().mass_beyond;
  for (Slice& slice : slices) slice.mass_beyond /= total;
  return slices;
}

}  // namespace warpfrog::modes
