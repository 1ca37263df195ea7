#include "host/report/shapes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "diagnostics/profile.hpp"
#include "host/analysis/intervals.hpp"

namespace warpfrog::report {
namespace {

constexpr std::size_t curve_points = 128;
constexpr double kernel_reach = 4;  // in bandwidths

// Calls `add(point, weight)` for the points of a grid from 0 that a Gaussian kernel at `centre` reaches.
template <class Add>
void spread_kernel(double centre, double bandwidth, std::size_t points, Add add) {
  const double first = std::max(std::ceil(centre - kernel_reach * bandwidth), 0.0);
  const double last = std::min(centre + kernel_reach * bandwidth, static_cast<double>(points - 1));
  if (!(first <= last)) return;
  for (auto point = static_cast<std::size_t>(first); point <= static_cast<std::size_t>(last); ++point) {
    const double z = (static_cast<double>(point) - centre) / bandwidth;
    add(point, std::exp(-z * z / 2));
  }
}

// A density of pairs, on a grid where they are uncorrelated. Smoothing along the axes would fatten a ridge.
class PairDensity {
 public:
  PairDensity(Values x, Values y) : x_(moments_of(x)), y_(moments_of(y)), correlation_(correlation(x, y)) {
    if (!(std::abs(correlation_) < 1 - 1e-12)) return;
    const double bandwidth = std::pow(static_cast<double>(x.size()), -1.0 / 6) / step;
    heights_.resize(side * side);
    std::vector<std::pair<std::size_t, double>> across;
    for (std::size_t i = 0; i < x.size(); ++i) {
      x_range_.include(x[i]);
      y_range_.include(y[i]);
      const double u = (x[i] - x_.mean) / std::sqrt(x_.variance);
      const double v = ((y[i] - y_.mean) / std::sqrt(y_.variance) - correlation_ * u) / residual();
      across.clear();
      spread_kernel(u / step + middle, bandwidth, side,
                    [&](std::size_t column, double weight) { across.emplace_back(column, weight); });
      spread_kernel(v / step + middle, bandwidth, side, [&](std::size_t row, double weight) {
        for (const auto& [column, other] : across) heights_[row * side + column] += weight * other;
      });
      const double column = std::round(u / step + middle), row = std::round(v / step + middle);
      const bool is_inside = std::min(row, column) >= 0 && std::max(row, column) < side;
      cells_.push_back(is_inside ? static_cast<std::size_t>(row * side + column) : 0);
    }
  }

  // Traces by marching squares the contour that encloses the share `mass` of the pairs.
  void trace(Layer& line, double mass) const {
    if (heights_.empty()) return;
    std::vector<double> at_pairs;
    for (const std::size_t cell : cells_) at_pairs.push_back(heights_[cell]);
    const double level = quantiles_of(at_pairs, {{1 - mass}})[0];
    for (std::size_t row = 0; row + 1 < side; ++row) {
      for (std::size_t column = 0; column + 1 < side; ++column) trace_cell(line, row, column, level);
    }
  }

 private:
  static constexpr std::size_t side = 49;
  static constexpr double middle = 24, step = 0.17;  // in standard deviations

  double residual() const { return std::sqrt(1 - correlation_ * correlation_); }

  void trace_cell(Layer& line, std::size_t row, std::size_t column, double level) const {
    const std::array rows = {row, row, row + 1, row + 1, row};
    const std::array columns = {column, column + 1, column + 1, column, column};
    int crossings = 0;
    for (std::size_t edge = 0; edge < 4; ++edge) {
      const double from = heights_[rows[edge] * side + columns[edge]];
      const double to = heights_[rows[edge + 1] * side + columns[edge + 1]];
      if ((from > level) == (to > level)) continue;
      const auto crossing = [&](const std::array<std::size_t, 5>& at) {
        const double share = (level - from) / (to - from);
        return step *
               (std::lerp(static_cast<double>(at[edge]), static_cast<double>(at[edge + 1]), share) - middle);
      };
      const double u = crossing(columns), v = crossing(rows);
      const double x = x_.mean + std::sqrt(x_.variance) * u;
      const double y = y_.mean + std::sqrt(y_.variance) * (correlation_ * u + residual() * v);
      // The contour is clamped, because smoothing spills over a parameter's bounds.
      line.at(std::clamp(x, x_range_.low, x_range_.high), std::clamp(y, y_range_.low, y_range_.high));
      if (++crossings % 2 == 0) line.gap();
    }
  }

  Moments x_, y_;
  Range x_range_, y_range_;
  double correlation_;
  std::vector<double> heights_;
  std::vector<std::size_t> cells_;
};

}  // namespace

// The additive recurrences of the plastic number, which fill a square evenly.
double scatter(std::size_t index, int kind) {
  return std::fmod(0.5 + static_cast<double>(index) * (kind == 0 ? 0.7548776662466927 : 0.5698402909980532),
                   1);
}

std::vector<std::size_t> spread_indexes(std::size_t count, std::size_t most) {
  std::vector<std::size_t> indexes(std::min(count, most));
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const std::size_t first = i * count / indexes.size(), past = (i + 1) * count / indexes.size();
    indexes[i] = first + static_cast<std::size_t>(scatter(i) * static_cast<double>(past - first));
  }
  return indexes;
}

std::vector<double> finite_sample(Values values, std::size_t most) {
  std::vector<double> sample;
  for (const std::size_t i : spread_indexes(values.size(), most)) {
    if (std::isfinite(values[i])) sample.push_back(values[i]);
  }
  return sample;
}

std::vector<double> sample_quantiles(Values values, const std::vector<double>& probabilities) {
  std::vector<double> sample = finite_sample(values);
  return sample.empty() ? std::vector(probabilities.size(), undefined) : quantiles_of(sample, probabilities);
}

Range bulk_range(Values values) {
  const std::vector<double> q = sample_quantiles(values, {0, 0.01, 0.99, 1});
  const double reach = q[2] > q[1] ? 0.6 * (q[2] - q[1]) : HUGE_VAL;
  Range range;
  range.include({std::max(q[0], q[1] - reach), std::min(q[3], q[2] + reach)});
  return range;
}

bool suits_logarithm(Values values, bool small_ones_matter) {
  if (std::ranges::any_of(values, [](double x) { return x <= 0; })) return false;
  const std::vector<double> q = sample_quantiles(values, {0.025, 0.5, 0.975});
  return q[2] > 10 * q[0] && (small_ones_matter || q[2] - q[1] > 2 * (q[1] - q[0]));
}

std::vector<double> logarithms(Values values) {
  std::vector<double> result;
  for (const double x : values) result.push_back(std::log(x));
  return result;
}

Range whole_range(Values values) {
  constexpr double most_bars = 40;
  Range range;
  for (const double x : values) {
    if (std::isfinite(x) && (x != std::floor(x) || std::abs(x) > 1e15)) return {};
    range.include(x);
  }
  return range.width() < most_bars ? range : Range();
}

Extent extent_of(Values observed, Values replicated) {
  const std::vector<double> sample = finite_sample(replicated), q = sample_quantiles(sample, {0.002, 0.998});
  Range range = bulk_range(observed);
  // Heavy tails of the model must not squeeze the data into a spike.
  const Range farthest = range.widened(1);
  range.include({std::max(q[0], farthest.low), std::min(q[1], farthest.high)});
  if (range.width() <= 0) range.include({q[0], q[1]});
  const auto is_whole = [](double x) { return x == std::floor(x); };
  if (std::ranges::all_of(observed, is_whole) && std::ranges::all_of(sample, is_whole)) {
    const Range whole = whole_range(std::vector{std::floor(range.low), std::ceil(range.high)});
    if (!whole.is_empty()) return {whole, true};
  }
  return {range.widened(0), false};
}

Curve density_curve(Values values) {
  const std::vector<double> sample = finite_sample(values);
  if (sample.size() < 2) return {};
  KernelDensity estimate = kernel_density(DrawsView::dense(sample.data(), 1, 1, sample.size()), curve_points);
  return {std::move(estimate.x), std::move(estimate.density)};
}

Smoother::Smoother(Range range, Values model) : range_(range) {
  const std::vector<double> sample = finite_sample(model);
  const double own = kernel_density(DrawsView::dense(sample.data(), 1, 1, sample.size()), 2).bandwidth;
  // A narrower kernel would fall between the points.
  bandwidth_ = std::fmax(own, range.width() / curve_points);
}

Curve Smoother::density(Values values) const {
  const std::vector<double> sample = finite_sample(values);
  const double step = range_.width() / (curve_points - 1);
  const double area = static_cast<double>(sample.size()) * bandwidth_ * std::sqrt(2 * std::numbers::pi);
  Curve curve{{}, std::vector<double>(curve_points)};
  for (std::size_t i = 0; i < curve_points; ++i)
    curve.x.push_back(range_.low + static_cast<double>(i) * step);
  for (const double x : sample) {
    spread_kernel((x - range_.low) / step, bandwidth_ / step, curve_points,
                  [&](std::size_t point, double weight) { curve.y[point] += weight / area; });
  }
  return curve;
}

Bins Bins::of_integers(Range range) {
  return {{range.low - 0.5, range.high + 0.5}, static_cast<std::size_t>(range.width()) + 1};
}

Bins Bins::fitted_to_lattice(Values values) const {
  std::vector<double> sample = finite_sample(values);
  std::ranges::sort(sample);
  double step = HUGE_VAL;
  for (std::size_t i = 1; i < sample.size(); ++i) {
    const double gap = sample[i] - sample[i - 1];
    if (gap > 1e-9 * range.width()) step = std::min(step, gap);
  }
  if (!(step > width() / 10 && step <= range.width())) return *this;
  const double wide = step * std::ceil(width() / step);
  const double low = sample[0] + step * (std::round((range.low - sample[0]) / step) - 0.5);
  const double bins = std::ceil((range.high - low) / wide);
  return {{low, low + bins * wide}, static_cast<std::size_t>(bins)};
}

Curve Bins::shares(Values values) const {
  Curve curve{{}, std::vector<double>(count)};
  for (std::size_t i = 0; i < count; ++i)
    curve.x.push_back(range.low + (static_cast<double>(i) + 0.5) * width());
  double total = 0;
  for (const double x : values) {
    total += std::isfinite(x);
    if (!(x >= range.low && x <= range.high)) continue;
    ++curve.y[static_cast<std::size_t>(std::fmin((x - range.low) / width(), static_cast<double>(count - 1)))];
  }
  for (double& share : curve.y) share /= total;
  return curve;
}

void add_bars(Layer& boxes, const Curve& tops, double width) {
  for (std::size_t i = 0; i < tops.x.size(); ++i)
    boxes.from_to(tops.x[i] - width / 2, 0, tops.x[i] + width / 2, tops.y[i]);
}

void add_contours(Layer& line, Values x, Values y, const std::vector<double>& masses) {
  const PairDensity density(x, y);
  for (const double mass : masses) density.trace(line, mass);
}

double correlation(Values x, Values y) {
  const Moments a = moments_of(x), b = moments_of(y);
  double products = 0;
  for (std::size_t i = 0; i < x.size(); ++i) products += (x[i] - a.mean) * (y[i] - b.mean);
  return products / (static_cast<double>(x.size()) - 1) / std::sqrt(a.variance) / std::sqrt(b.variance);
}

}  // namespace warpfrog::report
