#include "host/analysis/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <numeric>
#include <system_error>
#include <utility>

#include "host/backends/choose.hpp"
#include "host/formats/output_files.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/option_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t max_axes = 3;
constexpr int default_points[max_axes] = {1001, 201, 61};
constexpr double max_points = 2e7;
constexpr std::size_t chunk = 1 << 16;

// The height, relative to a marginal's peak, above which its end is taken to cut off mass. A normal curve
// falls this low at 3.7 sd, with 0.01% of its mass beyond.
constexpr double notable_edge = 1e-3;

struct Range {
  std::string name;
  bool is_integer;
  double lower, upper;  // as declared
  double low, high;
  double points = 0;
  bool is_given = false;  // whether the user chose the ends or the points
};

std::vector<Range> declared_ranges(const Model& model) {
  std::vector<std::string> names;
  int count = 0;
  for (const Variable& variable : model.output_variables()) {
    if (variable.role != Variable::Role::parameter) continue;
    if (variable.name.find('.') != std::string::npos)
      throw UserError("a grid cannot vary the members of a tuple");
    count += element_count(variable.dims);
    if (count > static_cast<int>(max_axes)) continue;
    for (std::string& name : element_names(variable)) names.push_back(std::move(name));
  }
  if (count == 0 || count > static_cast<int>(max_axes)) {
    throw UserError(fmt::format(
        "a grid needs one to three parameters, but this model has {}. Use `warpfrog sample`", count));
  }
  std::vector<Range> ranges;
  for (const Support& support : model.supports()) {
    if (support.is_tied) {
      throw UserError(
          fmt::format("the elements of '{}' are tied to each other, so a grid cannot vary them one by one",
                      support.name));
    }
    for (std::size_t i = 0; i < support.lower.size(); ++i) {
      const auto declared = [&](double bound) {
        const bool is_absent = support.is_integer && std::abs(bound) == std::numeric_limits<int>::max();
        return is_absent ? std::copysign(HUGE_VAL, bound) : bound;
      };
      const double lower = declared(support.lower[i]), upper = declared(support.upper[i]);
      ranges.push_back({names[ranges.size()], support.is_integer, lower, upper, lower, upper});
    }
  }
  return ranges;
}

// Returns nothing unless every field is a finite number.
std::vector<double> numbers_between_colons(std::string_view text) {
  std::vector<double> numbers;
  for (std::size_t first = 0, end = 0; end != std::string_view::npos; first = end + 1) {
    end = text.find(':', first);
    numbers.push_back(parse_number(trimmed(text.substr(first, end - first))).value_or(HUGE_VAL));
    if (!std::isfinite(numbers.back())) return {};
  }
  return numbers;
}

// The name of a variable stands for all its elements.
void apply_range(const std::string& text, std::vector<Range>& ranges) {
  const auto refuse = [&](const std::string& cause) {
    throw UserError(fmt::format("{} {}: {}", option_name("range"), excerpt(text), cause));
  };
  const std::size_t equals = text.find('=');
  const std::string name(trimmed(std::string_view(text).substr(0, equals)));
  const std::vector<double> x =
      numbers_between_colons(equals == std::string::npos ? "" : text.substr(equals + 1));
  if (x.size() != 2 && x.size() != 3)
    refuse("expected NAME=LOW:HIGH or NAME=LOW:HIGH:POINTS, with finite numbers");
  if (!(x[0] < x[1])) refuse("the low end must be below the high end");
  if (x.size() == 3 && (x[2] < 2 || x[2] != std::floor(x[2])))
    refuse("the points must be a whole number of at least 2");
  bool is_used = false;
  for (Range& range : ranges) {
    if (range.name != name && !range.name.starts_with(name + '[')) continue;
    if (x[0] < range.lower || x[1] > range.upper)
      refuse(fmt::format("{} is declared to lie between {} and {}", range.name, range.lower, range.upper));
    const auto fits = [](double end) {
      return end == std::floor(end) && std::abs(end) <= std::numeric_limits<int>::max();
    };
    if (range.is_integer && (x.size() == 3 || !fits(x[0]) || !fits(x[1])))
      refuse(
          "an integer takes every value in its range, so give two 32-bit integers and no number of points");
    range.low = x[0];
    range.high = x[1];
    range.points = x.size() == 3 ? x[2] : 0;
    is_used = range.is_given = true;
  }
  if (!is_used) refuse(fmt::format("the model has no parameter {}", excerpt(name)));
}

std::vector<Range> choose_ranges(const Model& model, const GridOptions& options) {
  if (options.points && *options.points < 2) throw UserError(option_name("points") + " must be at least 2");
  std::vector<Range> ranges = declared_ranges(model);
  for (const std::string& text : options.ranges) apply_range(text, ranges);
  double total = 1;
  for (Range& range : ranges) {
    if (!std::isfinite(range.high - range.low)) {
      throw UserError(fmt::format("{} has no fixed lower and upper bound, so its grid needs {}", range.name,
                                  option_with("range", "'" + range.name + "=LOW:HIGH'")));
    }
    if (range.low > range.high)
      throw UserError(fmt::format("the lower bound of {} is above its upper bound", range.name));
    if (range.is_integer) range.points = range.high - range.low + 1;
    range.is_given |= options.points.has_value();
    if (range.points == 0) range.points = options.points.value_or(default_points[ranges.size() - 1]);
    total *= range.points;
  }
  if (total > max_points) {
    throw UserError(fmt::format(
        "the grid would have {:.3g} points, and the limit is {:.0f}. Use fewer {}, or a narrower {}", total,
        max_points, option_name("points"), option_name("range")));
  }
  return ranges;
}

GridAxis axis_of(const Range& range) {
  GridAxis axis{range.name, range.is_integer};
  for (int i = 0; i < range.points; ++i)
    axis.values.push_back(range.is_integer ? range.low + i
                                           : std::lerp(range.low, range.high, i / (range.points - 1)));
  axis.probabilities.resize(axis.values.size());
  return axis;
}

void evaluate_points(Backend& backend, PosteriorGrid& grid) {
  std::size_t total = 1;
  for (const GridAxis& axis : grid.axes) total *= axis.values.size();
  for (std::size_t first = 0; first < total; first += chunk) {
    const std::size_t count = std::min(chunk, total - first);
    std::vector<double> points;
    for (std::size_t index = first; index < first + count; ++index) {
      for (const double x : grid.point(index)) points.push_back(x);
    }
    for (const double x : backend.evaluate(points.data(), count).log_densities)
      grid.log_densities.push_back(std::isnan(x) ? -HUGE_VAL : x);
  }
}

void normalise(PosteriorGrid& grid, bool are_points_given) {
  if (const auto poles = std::ranges::count(grid.log_densities, HUGE_VAL); poles > 0) {
    if (!are_points_given) {
      throw UserError(
          fmt::format("the density is infinite at {}, so a grid would miss the mass there. Use "
                      "`warpfrog sample`, or choose the {} yourself",
                      counted(poles, "point"), option_name("points")));
    }
    grid.warnings.push_back(
        fmt::format("The density is infinite at {}, which the grid leaves out, so it misses mass there.",
                    counted(poles, "point")));
    std::ranges::replace(grid.log_densities, HUGE_VAL, -HUGE_VAL);
  }
  const double highest = std::ranges::max(grid.log_densities);
  if (std::isinf(highest))
    throw UserError("the model rejects every point of the grid. Check the bounds and the ranges");
  for (const double x : grid.log_densities) grid.probabilities.push_back(std::exp(x - highest));
  const double total = std::accumulate(grid.probabilities.begin(), grid.probabilities.end(), 0.0);
  for (double& probability : grid.probabilities) probability /= total;
  std::size_t stride = grid.probabilities.size();
  for (GridAxis& axis : grid.axes) {
    stride /= axis.values.size();
    for (std::size_t i = 0; i < grid.probabilities.size(); ++i)
      axis.probabilities[i / stride % axis.values.size()] += grid.probabilities[i];
  }
}

// Narrows a range that the user did not choose to where the mass is, if its axis is too coarse. Returns
// whether it did.
bool zoom_in(const GridAxis& axis, Range& range) {
  // With 20 points to the sd, a peak at an end of the range shifts the mean by under 3% of the sd.
  constexpr double enough_points_per_sd = 20, negligible = 1e-12;
  if (range.is_given || range.is_integer) return false;
  const double spacing = axis.values[1] - axis.values[0];
  if (axis.sd() >= enough_points_per_sd * spacing) return false;
  const auto has_mass = [](double probability) { return probability > negligible; };
  const std::vector<double>& p = axis.probabilities;
  const double first = axis.values[std::ranges::find_if(p, has_mass) - p.begin()];
  const double last = axis.values[p.rend() - std::find_if(p.rbegin(), p.rend(), has_mass) - 1];
  const double low = std::max(range.low, first - spacing), high = std::min(range.high, last + spacing);
  if (!(low < high) || high - low > (range.high - range.low) / 2) return false;
  range.low = low;
  range.high = high;
  return true;
}

// Whether notable mass lies just beyond one end of an axis. Only the model can tell, since a bound may depend
// on another parameter, or be a `reject`.
bool cuts_off(Backend& backend, const PosteriorGrid& grid, std::size_t k, bool is_high_end) {
  const GridAxis& axis = grid.axes[k];
  const std::size_t end = is_high_end ? axis.values.size() - 1 : 0;
  const double notable = notable_edge * std::ranges::max(axis.probabilities);
  if (axis.probabilities[end] <= notable) return false;
  const double step = axis.is_integer ? 1 : 1e-3 * (axis.values[1] - axis.values[0]);
  PosteriorGrid beyond{grid.axes};
  beyond.axes[k].values = {axis.values[end] + (is_high_end ? step : -step)};
  evaluate_points(backend, beyond);
  const auto peak = std::ranges::max_element(grid.probabilities) - grid.probabilities.begin();
  double mass = 0;
  for (const double x : beyond.log_densities)
    mass += grid.probabilities[peak] * std::exp(x - grid.log_densities[peak]);
  return mass > notable;
}

void warn_of_range(Backend& backend, PosteriorGrid& grid, std::size_t k) {
  const GridAxis& axis = grid.axes[k];
  std::vector<std::string>& warnings = grid.warnings;
  if (cuts_off(backend, grid, k, false) || cuts_off(backend, grid, k, true))
    warnings.push_back(fmt::format("The range of {} cuts off part of the posterior. Widen it.", axis.name));
  if (!axis.is_integer && axis.sd() < axis.values[1] - axis.values[0]) {
    warnings.push_back(fmt::format(
        "The grid is too coarse for {}, whose sd is below the spacing. Use more {}, or a narrower {}.",
        axis.name, option_name("points"), option_name("range")));
  }
}

void write_csv(const PosteriorGrid& grid, const std::filesystem::path& path) {
  std::ofstream file(path);
  for (const GridAxis& axis : grid.axes) {
    const char* quote = axis.name.find(',') == std::string::npos ? "" : "\"";
    file << quote << axis.name << quote << ',';
  }
  file << "log_density__,probability__,density__\n";
  for (std::size_t index = 0; index < grid.probabilities.size(); ++index) {
    for (const double x : grid.point(index)) file << fmt::format("{},", x);
    file << fmt::format("{},{},{}\n", grid.log_densities[index], grid.probabilities[index],
                        grid.density(index));
  }
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write the grid");
}

}  // namespace

double GridAxis::mean() const {
  return std::inner_product(values.begin(), values.end(), probabilities.begin(), 0.0);
}

double GridAxis::sd() const {
  const double centre = mean();
  double variance = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    variance += probabilities[i] * (values[i] - centre) * (values[i] - centre);
  return std::sqrt(variance);
}

double GridAxis::quantile(double share) const {
  std::size_t i = 0;
  for (double below = probabilities[0]; below < share && i + 1 < values.size();) below += probabilities[++i];
  return values[i];
}

std::vector<double> PosteriorGrid::point(std::size_t index) const {
  std::vector<double> coordinates(axes.size());
  for (std::size_t k = axes.size(); k-- > 0; index /= axes[k].values.size())
    coordinates[k] = axes[k].values[index % axes[k].values.size()];
  return coordinates;
}

std::vector<double> PosteriorGrid::mode() const {
  return point(std::ranges::max_element(probabilities) - probabilities.begin());
}

double PosteriorGrid::density(std::size_t index) const {
  double result = probabilities[index];
  for (const GridAxis& axis : axes) result /= axis.is_integer ? 1 : axis.values[1] - axis.values[0];
  return result;
}

PosteriorGrid evaluate_grid(const Model& model, const GridOptions& options) {
  // Each round at least halves a range, and mostly divides it by hundreds.
  constexpr int most_rounds = 12;
  std::vector<Range> ranges = choose_ranges(model, options);
  const Placement placement =
      choose_backend(model.trace_declared_density(), nuts_sampler(), options.device, {}, {0, 0});
  PosteriorGrid grid;
  bool has_zoomed = true;
  for (int round = 0; round < most_rounds && std::exchange(has_zoomed, false); ++round) {
    grid = {};
    for (const Range& range : ranges) grid.axes.push_back(axis_of(range));
    evaluate_points(*placement.backend, grid);
    normalise(grid,
              std::ranges::all_of(ranges, [](const Range& own) { return own.is_given || own.is_integer; }));
    for (std::size_t k = 0; k < ranges.size(); ++k) has_zoomed |= zoom_in(grid.axes[k], ranges[k]);
  }
  for (std::size_t k = 0; k < ranges.size(); ++k) warn_of_range(*placement.backend, grid, k);
  return grid;
}

PosteriorGrid run_grid(const GridJob& job, const Notify& notify) {
  const Program program = job.model.load_program();
  std::vector<std::filesystem::path> inputs = job.model.data.files;
  inputs.push_back(job.model.program);
  std::optional<OutputFiles> output;
  if (!job.output.empty()) output.emplace("the grid", std::vector{job.output}, inputs);
  PosteriorGrid grid =
      evaluate_grid(Model(program, load_data(job.model.data, program, notify).values, job.seed), job.options);
  if (output) output->write([&](std::size_t, const std::filesystem::path& path) { write_csv(grid, path); });
  return grid;
}

}  // namespace warpfrog
