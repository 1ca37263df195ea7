#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/formats/text/text_file.hpp"
#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"
#include "host/support/number_text.hpp"

namespace warpfrog::report {
namespace {

constexpr std::size_t most_points = 500;
using Group = std::vector<std::size_t>;

double mean_over(const Group& group, Values values) {
  double total = 0;
  for (const std::size_t k : group) total += values[k];
  return total / static_cast<double>(group.size());
}

// At each draw, the mean of the group's elements. `block` is [element][draw].
std::vector<double> means_by_draw(const Group& group, Values block, std::size_t draws) {
  std::vector<double> means(draws);
  for (const std::size_t k : group) {
    for (std::size_t draw = 0; draw < draws; ++draw)
      means[draw] += block[k * draws + draw] / static_cast<double>(group.size());
  }
  return means;
}

std::vector<double> pooled_replicates(const Outcome& outcome, const Group& group) {
  std::vector<double> pooled;
  for (const std::size_t k : group)
    pooled.insert(pooled.end(), outcome.replicates_of(k).begin(), outcome.replicates_of(k).end());
  return pooled;
}

// One binary observation says too little for a plot, so the means of groups are drawn instead.
bool is_binary(const Outcome& outcome) {
  const Extent extent = extent_of(outcome.observed, outcome.replicates);
  return extent.is_whole && extent.range.width() <= 1;
}

std::string tooltip(const Outcome& outcome, std::size_t k) {
  return fmt::format("{} = {:g}", shortened(outcome.check.elements[k].name), outcome.observed[k]);
}

std::string sample_remark(const Outcome& outcome) {
  if (outcome.observed.size() <= most_points) return "";
  return fmt::format("Drawn are {} of {} observations.", most_points,
                     with_commas(static_cast<double>(outcome.observed.size())));
}

void add_single_predictions(Chart& chart, Panel& panel, const Outcome& outcome) {
  Layer& whiskers = panel.add(Mark::segment, "whisker", "central 90% of replicates");
  Layer &inside = panel.add(Mark::point, "dots", "predictive mean"),
        &outside = panel.add(Mark::point, "alarm", "the interval misses");
  const std::vector<std::size_t> shown = spread_indexes(outcome.observed.size(), most_points);
  for (const std::size_t k : shown) {
    const double observed = outcome.observed[k];
    const std::vector<double> q = sample_quantiles(outcome.replicates_of(k), {0.05, 0.5, 0.95});
    whiskers.from_to(observed, q[0], observed, q[2]);
    // The mean of a very heavy tail may lie anywhere, so a mean far from the median gives way to it.
    const double mean = outcome.check.predictions[k], reach = 2 * (q[2] - q[0]) + 1;
    const double centre = std::abs(mean - q[1]) <= reach ? mean : q[1];
    (observed < q[0] || observed > q[2] ? outside : inside).at(observed, centre).saying(tooltip(outcome, k));
  }
  chart.remark(fmt::format("About 9 in 10 of the intervals should cross the diagonal, and {} of {} do.",
                           inside.x.size(), shown.size()));
  chart.remark("Even a right model predicts less spread than is observed.");
  chart.remark(sample_remark(outcome));
}

void add_grouped_predictions(Chart& chart, Panel& panel, const Outcome& outcome) {
  // The groups are made by their predictions, so those go along the axis.
  std::swap(panel.x, panel.y);
  Layer& whiskers = panel.add(Mark::segment, "inner", "central 90% of replicates");
  Layer& points = panel.add(Mark::point, "centre", "observed mean");
  const auto groups =
      groups_along(outcome.check.predictions, std::clamp<std::size_t>(outcome.observed.size() / 25, 1, 15));
  for (const Group& group : groups) {
    const double predicted = mean_over(group, outcome.check.predictions);
    const std::vector<double> q =
        sample_quantiles(means_by_draw(group, outcome.replicates, outcome.draws), {0.05, 0.95});
    whiskers.from_to(predicted, q[0], predicted, q[1]);
    points.at(predicted, mean_over(group, outcome.observed)).saying(counted(group.size(), "observation"));
  }
  chart.remark(
      "Each point is the mean of a group of observations with similar predictions. About 9 in 10 should lie "
      "in their bars.");
}

Chart predicted_chart(const Outcome& outcome) {
  const std::string name = shortened(outcome.check.name);
  Chart chart{"predicted", "Predicted against observed " + name, "", 1, 460, 380};
  Panel& panel = chart.add({.x = {"observed " + name}, .y = {"predicted " + name}});
  Layer& diagonal = panel.add(Mark::line, "guide");
  (is_binary(outcome) ? add_grouped_predictions : add_single_predictions)(chart, panel, outcome);
  Range range;
  for (const Layer& layer : panel.layers) {
    for (const auto* values : {&layer.x, &layer.y, &layer.y2}) {
      for (const double value : *values) range.include(value);
    }
  }
  range = panel.x.range = panel.y.range = range.widened();
  diagonal.at(range.low, range.low).at(range.high, range.high);
  if (const Interval& r = outcome.check.r_squared; std::isfinite(r.median))
    chart.remark(fmt::format("Bayesian R² is {:.2f}, with a 90% interval of {:.2f} to {:.2f}.", r.median,
                             r.low, r.high));
  return chart;
}

// Whether this predictor alone fixes the predictions, so that neighbours lie on a curve. Another predictor
// would put each prediction far from the line between its neighbours, relative to a prediction's spread.
bool is_curve(const Outcome& outcome, const std::vector<double>& x) {
  Group order;
  for (const Group& group : groups_along(x, x.size())) order.insert(order.end(), group.begin(), group.end());
  const std::vector<double>& y = outcome.check.predictions;
  std::vector<double> bends;
  for (const std::size_t i : spread_indexes(std::max<std::size_t>(order.size(), 2) - 2, 100)) {
    const std::size_t a = order[i], b = order[i + 1], c = order[i + 2];
    const double between = x[c] > x[a] ? std::lerp(y[a], y[c], (x[b] - x[a]) / (x[c] - x[a])) : y[a];
    const std::vector<double> q = sample_quantiles(outcome.replicates_of(b), {0.05, 0.95});
    bends.push_back(std::abs(y[b] - between) / (q[1] - q[0]));
  }
  return !(sample_quantiles(bends, {0.75})[0] > 0.05);
}

// A band joins the groups. Levels are not joined, and get boxes.
class Ribbon {
 public:
  Ribbon(Panel& panel, double box_width, const char* style, const std::string& legend)
      : layer_(panel.add(box_width > 0 ? Mark::box : Mark::band, style, legend)), half_(box_width / 2) {}

  void add(double x, const std::vector<double>& ends) {
    half_ > 0 ? layer_.from_to(x - half_, ends[0], x + half_, ends[1]) : layer_.between(x, ends[0], ends[1]);
  }

 private:
  Layer& layer_;
  double half_;
};

constexpr std::size_t most_levels = 30;

// Returns the ends of a group, which lie halfway to its neighbours.
std::vector<double> ends_of(const std::vector<Group>& groups, std::size_t g, const std::vector<double>& x) {
  const double first = x[groups[g].front()], last = x[groups[g].back()];
  return {g > 0 ? (x[groups[g - 1].back()] + first) / 2 : first,
          g + 1 < groups.size() ? (last + x[groups[g + 1].front()]) / 2 : last};
}

// If the values are a few repeated integers, labels the axis and returns a box's width. Otherwise returns 0.
double arrange_levels(Predictor& predictor, Axis& axis) {
  const Range whole = whole_range(predictor.values);
  const std::size_t distinct = groups_along(predictor.values, predictor.values.size()).size();
  if (whole.is_empty() || distinct > most_levels) return 0;
  axis.ticks = Axis::Ticks::integers;
  if (!predictor.levels.empty() && predictor.levels.size() <= most_levels) {
    for (const std::string& level : predictor.levels) axis.labels.push_back(shortened(level));
    for (double& value : predictor.values) --value;
  }
  return !axis.labels.empty() || distinct <= 10 ? 0.6 : 0;
}

void add_observations(Panel& panel, const Outcome& outcome, const std::vector<double>& x, double jitter) {
  Layer& points =
      panel.add(Mark::point, outcome.observed.size() > 100 ? "observations" : "observed", "observed");
  for (const std::size_t k : spread_indexes(x.size(), most_points))
    points.at(x[k] + jitter * (scatter(k) - 0.5), outcome.observed[k]).saying(tooltip(outcome, k));
}

Chart band_chart(const Outcome& outcome, Predictor predictor) {
  const std::string name = shortened(outcome.check.name), along = shortened(predictor.name);
  Chart chart{"band", fmt::format("Predictions of {} along {}", name, along), "", 1, 720, 320};
  Panel& panel = chart.add({.x = {along}, .y = {name}});
  const double box_width = arrange_levels(predictor, panel.x);
  const std::vector<double>& x = predictor.values;
  const bool of_means = is_binary(outcome), is_single = !of_means && (box_width > 0 || is_curve(outcome, x));
  const std::size_t most_groups = box_width > 0 ? most_levels
                                  : is_single
                                      ? 150
                                      : std::clamp<std::size_t>(x.size() / (of_means ? 25 : 5), 2, 20);
  Ribbon outer(panel, box_width, "outer", "central 90% of replicates"),
      inner(panel, box_width, "inner", "90% interval of the mean");
  Layer& centre = panel.add(box_width > 0 ? Mark::segment : Mark::line, "estimate", "predictive mean");
  Layer& means = panel.add(Mark::point, "observed", "observed mean");
  const std::vector<Group> groups = groups_along(x, most_groups);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const Group& group = groups[g];
    const double mean = mean_over(group, outcome.check.predictions), centre_x = mean_over(group, x);
    const std::vector<double> wide =
        sample_quantiles(of_means ? means_by_draw(group, outcome.replicates, outcome.draws)
                                  : pooled_replicates(outcome, group),
                         {0.05, 0.95});
    const std::vector<double> narrow =
        outcome.means.empty()
            ? std::vector<double>()
            : sample_quantiles(means_by_draw(group, outcome.means, outcome.draws), {0.05, 0.95});
    for (const double at : is_single || of_means ? std::vector{centre_x} : ends_of(groups, g, x)) {
      outer.add(at, wide);
      if (!narrow.empty()) inner.add(at, narrow);
      box_width > 0 ? centre.from_to(at - box_width / 2, mean, at + box_width / 2, mean)
                    : centre.at(at, mean);
    }
    if (of_means)
      means.at(centre_x, mean_over(group, outcome.observed)).saying(counted(group.size(), "observation"));
  }
  chart.remark("About 9 in 10 of the points should lie in the light band, with no pattern around it.");
  if (of_means) {
    chart.remark("Each point is the mean of neighbouring observations.");
  } else {
    add_observations(panel, outcome, x, x.size() > 2 * most_levels ? 0.7 * box_width : 0);
    if (!is_single)
      chart.remark("The predictions depend on more than this, so each step pools neighbouring observations.");
    chart.remark(sample_remark(outcome));
  }
  return chart;
}

}  // namespace

void add_predictions(Section& section, const Outcome& outcome, const Predictor& predictor) {
  if (outcome.observed.size() < 2)
    return section.omit("plots of predictions", fmt::format("{} is one number", excerpt(outcome.check.name)));
  section.plot(predicted_chart(outcome));
  section.plot(band_chart(outcome, predictor));
}

}  // namespace warpfrog::report
