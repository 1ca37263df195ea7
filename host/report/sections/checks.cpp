#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"

namespace warpfrog::report {
namespace {

// Fewer observations than this have no shape worth plotting.
constexpr std::size_t fewest_observations = 5;

// A histogram of what the replicates give, with a line at what was observed.
Panel histogram_panel(std::string title, Values replicated, double observed, double p_value) {
  constexpr std::size_t bin_count = 30;
  Panel panel{std::move(title), fmt::format("p = {:.3f}", p_value), {}, hidden_height()};
  const Range whole = whole_range(replicated);
  const Bins bins = whole.is_empty()
                        ? Bins{bulk_range(replicated).widened(0), bin_count}.fitted_to_lattice(replicated)
                        : Bins::of_integers(whole);
  if (!whole.is_empty()) panel.x.ticks = Axis::Ticks::integers;
  if (!bins.range.is_empty())
    add_bars(panel.add(Mark::box, "inner", "replicates"), bins.shares(replicated), 0.92 * bins.width());
  panel.add(Mark::vertical, "observed", "observed").at_x(observed);
  return panel;
}

void add_frequencies(Panel& panel, const Outcome& outcome, const Bins& bins) {
  std::vector<std::vector<double>> shares(bins.count);
  for (const std::size_t draw : spread_indexes(outcome.draws, 1000)) {
    const Curve curve = bins.shares(outcome.replicate(draw));
    for (std::size_t bin = 0; bin < bins.count; ++bin) shares[bin].push_back(curve.y[bin]);
  }
  const Curve observed = bins.shares(outcome.observed);
  panel.x.ticks = Axis::Ticks::integers;
  panel.y = {.title = "share of the observations", .starts_at_zero = true};
  Layer& boxes = panel.add(Mark::box, "outer", "central 90% of replicates");
  Layer& medians = panel.add(Mark::segment, "estimate", "their median");
  for (std::size_t bin = 0; bin < bins.count; ++bin) {
    const std::vector<double> q = sample_quantiles(shares[bin], {0.05, 0.5, 0.95});
    boxes.from_to(observed.x[bin] - 0.4, q[0], observed.x[bin] + 0.4, q[2]);
    medians.from_to(observed.x[bin] - 0.4, q[1], observed.x[bin] + 0.4, q[1]);
  }
  panel.add(Mark::point, "observed", "observed").along(observed);
}

void add_overlay(Panel& panel, const Outcome& outcome, Range range) {
  constexpr std::size_t most_replicates = 40;
  const Smoother smoother(range, outcome.observed);
  panel.x.range = range;
  panel.y = hidden_height();
  Layer& lines = panel.add(Mark::line, "replicates", "replicates");
  for (const std::size_t draw : spread_indexes(outcome.draws, most_replicates))
    lines.along(smoother.density(outcome.replicate(draw))).gap();
  panel.add(Mark::line, "observed", "observed").along(smoother.density(outcome.observed));
}

Chart overlay_chart(const Outcome& outcome) {
  const VariableCheck& check = outcome.check;
  Chart chart{"overlay",
              "Replicates of " + shortened(check.name),
              "Each replicate is a data set simulated from the fit. If the model suits the data, what was "
              "observed looks like one of them.",
              1,
              720,
              240};
  if (outcome.observed.size() < fewest_observations) {
    for (std::size_t k = 0; k < outcome.observed.size(); ++k)
      chart.add(histogram_panel(shortened(check.elements[k].name), outcome.replicates_of(k),
                                outcome.observed[k], check.p_values[k]));
    chart.height = 0;
    chart.tile(4);
    return chart;
  }
  Panel& panel = chart.add({.x = {shortened(check.name)}});
  const Extent extent = extent_of(outcome.observed, outcome.replicates);
  if (extent.is_whole) {
    add_frequencies(panel, outcome, Bins::of_integers(extent.range));
  } else {
    add_overlay(panel, outcome, extent.range);
  }
  return chart;
}

std::vector<std::string> add_statistics(Section& section, const VariableCheck& check) {
  constexpr std::array<std::string_view, 6> shown = {"mean", "sd", "iqr", "min", "median", "max"};
  constexpr double extreme = 0.005;
  Chart chart{"statistics", "Statistics of " + shortened(check.name),
              "p is the chance that a replicate's statistic is below the observed one. Near 0 or 1, it marks "
              "a feature that the model misses."};
  std::vector<std::string> missed;
  for (const StatisticCheck& statistic : check.statistics) {
    const bool is_fixed = statistic.replicated.sd == 0 && statistic.replicated.mean == statistic.observed;
    if (std::ranges::count(shown, statistic.name) == 0 || is_fixed || std::isnan(statistic.p_value)) continue;
    chart.add(histogram_panel(statistic.name, statistic.replicates, statistic.observed, statistic.p_value));
    if (std::min(statistic.p_value, 1 - statistic.p_value) < extreme) missed.push_back(statistic.name);
  }
  chart.tile(3);
  if (!chart.panels.empty()) section.plot(chart);
  return missed;
}

// Ties are spread uniformly, as in LOO-PIT. Counting each as half would make counts look wrong.
std::vector<double> p_values_of(const Outcome& outcome) {
  std::vector<double> p_values = outcome.check.p_values;
  for (std::size_t k = 0; k < p_values.size(); ++k) {
    const auto ties = static_cast<double>(std::ranges::count(outcome.replicates_of(k), outcome.observed[k]));
    p_values[k] += (scatter(k) - 0.5) * ties / static_cast<double>(outcome.draws);
  }
  return p_values;
}

Panel p_value_panel(const Outcome& outcome) {
  const Bins bins{{0, 1}, std::clamp<std::size_t>(outcome.observed.size() / 8, 5, 20)};
  Panel panel{.title = "p of each observation",
              .x = {.title = "chance of a smaller replicate", .range = bins.range},
              .y = {.title = "share", .starts_at_zero = true}};
  add_bars(panel.add(Mark::box, "inner"), bins.shares(p_values_of(outcome)), 0.94 * bins.width());
  panel.add(Mark::horizontal, "truth", "uniform").at_y(bins.width());
  return panel;
}

constexpr int ecdf_steps = 50;

double ecdf_sd(double u, std::size_t count) { return std::sqrt(u * (1 - u) / static_cast<double>(count)); }

// Simulates the multiple of `ecdf_sd` within which the ECDF of 95% of uniform samples stays at every step.
double simultaneous_limit(std::size_t count) {
  constexpr int trials = 1000;
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> largest(trials);
  for (double& z : largest) {
    std::size_t below = 0;
    for (int step = 1; step < ecdf_steps; ++step) {
      below += std::binomial_distribution<std::size_t>(count - below, 1.0 / (ecdf_steps - step + 1))(random);
      const double u = static_cast<double>(step) / ecdf_steps;
      z = std::max(z,
                   std::abs(static_cast<double>(below) / static_cast<double>(count) - u) / ecdf_sd(u, count));
    }
  }
  return sample_quantiles(largest, {0.95})[0];
}

Panel pit_panel(const std::vector<double>& pit) {
  Panel panel{.title = "The same, with each left out (LOO-PIT)",
              .x = {.title = "chance of a smaller replicate", .range = {0, 1}},
              .y = {"ECDF less uniform"}};
  Layer& band = panel.add(Mark::band, "backdrop", "where 95% of calibrated models stay");
  panel.add(Mark::horizontal, "truth").at_y(0);
  Layer& line = panel.add(Mark::line, "estimate");
  const double limit = simultaneous_limit(pit.size());
  const Curve shares = Bins{{0, 1}, ecdf_steps}.shares(pit);
  double ecdf = 0;
  for (int step = 0; step <= ecdf_steps; ++step) {
    const double u = static_cast<double>(step) / ecdf_steps, reach = limit * ecdf_sd(u, pit.size());
    if (step > 0) ecdf += shares.y[step - 1];
    band.between(u, std::max(-reach, -u), std::min(reach, 1 - u));
    line.at(u, ecdf - u);
  }
  return panel;
}

Chart p_value_chart(const Outcome& outcome, const LooResult* loo) {
  Chart chart{"p-values", "Calibration of " + shortened(outcome.check.name),
              "The observations should fall evenly within their predictive distributions. A U shape means "
              "predictions that are too narrow, a hump too wide, and a slope a bias. Fitting to these same "
              "data makes a slight hump."};
  chart.add(p_value_panel(outcome));
  std::vector<double> pit;
  for (std::size_t k = 0; loo != nullptr && k < loo->pit.size(); ++k) {
    if (loo->observations[k].variable == outcome.check.name) pit.push_back(loo->pit[k]);
  }
  if (!pit.empty()) {
    chart.add(pit_panel(pit));
    chart.remark("LOO-PIT corrects for that: its line should stay inside the band.");
  }
  chart.tile(2);
  return chart;
}

}  // namespace

std::vector<std::string> add_checks(Section& section, const Outcome& outcome, const LooResult* loo) {
  section.plot(overlay_chart(outcome));
  if (outcome.observed.size() < fewest_observations) return {};
  std::vector<std::string> missed = add_statistics(section, outcome.check);
  section.plot(p_value_chart(outcome, loo));
  return missed;
}

}  // namespace warpfrog::report
