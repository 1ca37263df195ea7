#include "host/inference/modes/atlas.hpp"

#include <algorithm>
#include <cmath>

#include "host/inference/modes/curvature.hpp"

namespace warpfrog::modes {
namespace {

// Two climbs along one flat ridge may stop this far apart in log density.
constexpr double height_tolerance = 1;

// A shallower valley between two points is no barrier.
constexpr double least_dip = 0.1;

// Valleys are probed at this fraction of the way, since halfway between evenly spaced modes may lie a third.
constexpr double golden_section = 0.382;

// Returns the largest distance along any one coordinate, in units of the mode's scales.
double distance(const Mode& mode, const Point& point) {
  double farthest = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (mode.peak.scales[i] > 0)
      farthest = std::max(farthest, std::abs(point[i] - mode.peak.point[i]) / mode.peak.scales[i]);
  }
  return farthest;
}

}  // namespace

std::optional<std::size_t> Atlas::add(const Climb& climb) {
  if (climb.end == Climb::End::invalid) return {};
  if (const std::optional<std::size_t> known = find(climb)) return known;
  if (climb.end == Climb::End::unfinished) return {};
  Weight weight = weigh(objective_, climb.top);
  if (!weight.is_peak) return {};
  modes_.push_back({{climb.top.point, std::move(weight.scales)}, weight.log_density, weight.log_mass});
  return modes_.size() - 1;
}

// Finds the nearest known mode of the same height, unless a valley lies between it and the climb's top.
std::optional<std::size_t> Atlas::find(const Climb& climb) {
  std::optional<std::size_t> nearest;
  double least = HUGE_VAL;
  for (std::size_t k = 0; k < modes_.size(); ++k) {
    if (std::abs(modes_[k].log_density - climb.log_density) > height_tolerance) continue;
    if (const double own = distance(modes_[k], climb.top.point); own < least) {
      least = own;
      nearest = k;
    }
  }
  if (!nearest || least < 1) return nearest;
  const Mode& mode = modes_[*nearest];
  Point between = climb.top.point;
  for (std::size_t i = 0; i < between.size(); ++i) {
    if (climb.top.scales[i] > 0) between[i] += golden_section * (mode.peak.point[i] - between[i]);
  }
  const double lower_end = std::min(mode.log_density, climb.log_density);
  return objective_(between).log_densities.front() > lower_end - least_dip ? nearest : std::nullopt;
}

const Mode& heaviest(const std::vector<Mode>& modes) {
  return *std::ranges::max_element(modes, {}, &Mode::log_mass);
}

double negligible_log_mass(const Location& location) {
  const auto dimension = std::ranges::count_if(location.scales, [](double scale) { return scale > 0; });
  return 6 + 2 * std::sqrt(static_cast<double>(dimension));
}

}  // namespace warpfrog::modes
