#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"

namespace warpfrog::report {
namespace {

constexpr std::size_t most_in_corner = 6, most_in_parallel = 16, most_divergent = 200;

using Rows = std::vector<std::size_t>;

// The draws to plot, by their place among all.
struct PlottedRows {
  Rows ordinary;
  Rows divergent;
  std::string remark;
};

PlottedRows plotted_rows(const Draws& run, std::size_t most_ordinary) {
  const auto diverged = [&](std::size_t row) {
    return !run.stats.diverging.empty() && run.stats.diverging[row] != 0;
  };
  const std::size_t total = run.chains * run.draws;
  PlottedRows rows{spread_indexes(total, most_ordinary)};
  std::erase_if(rows.ordinary, diverged);
  Rows all;
  for (std::size_t row = 0; row < total; ++row) {
    if (diverged(row)) all.push_back(row);
  }
  for (const std::size_t i : spread_indexes(all.size(), most_divergent)) rows.divergent.push_back(all[i]);
  const auto text = [](std::size_t count) { return with_commas(static_cast<double>(count)); };
  const auto part = [&](std::size_t drawn, std::size_t count) {
    return drawn == count ? "all " + text(count) : fmt::format("{} of {}", text(drawn), text(count));
  };
  rows.remark = fmt::format("Drawn are {} draws", part(rows.ordinary.size(), total - all.size()));
  rows.remark +=
      all.empty() ? "." : fmt::format(", and {} that diverged.", part(rows.divergent.size(), all.size()));
  return rows;
}

struct Dimension {
  ScaledDraws draws;
  bool is_discrete;
  Range range;

  // Whole numbers are jittered, or their draws would hide each other.
  double at(std::size_t row, std::size_t turn, int kind) const {
    return draws.values[row] + (is_discrete ? 0.6 * (scatter(turn, kind) - 0.5) : 0);
  }
};

std::vector<Dimension> dimensions_of(const Posterior& posterior, const Elements& elements,
                                     const Rows& divergent) {
  std::vector<Dimension> dimensions;
  for (const Element* element : elements) {
    ScaledDraws draws = scaled_draws(posterior, *element);
    const bool is_discrete = element->summary.mixing.discrete;
    Range range = bulk_range(draws.values);
    range.include(draws.truth);
    for (const std::size_t row : divergent) range.include(draws.values[row]);
    if (is_discrete) range = {range.low - 0.4, range.high + 0.4};
    dimensions.push_back({std::move(draws), is_discrete, range.widened()});
  }
  return dimensions;
}

Axis corner_axis(const Dimension& dimension, bool is_outer) {
  if (!is_outer) return {.ticks = Axis::Ticks::unlabelled, .range = dimension.range};
  return {dimension.draws.label, dimension.is_discrete ? Axis::Ticks::integers : Axis::Ticks::numbers,
          dimension.range};
}

void add_marginal(Panel& panel, const ScaledDraws& draws) {
  panel.y = hidden_height();
  if (const Range whole = whole_range(draws.values); !whole.is_empty()) {
    add_bars(panel.add(Mark::box, "solid"), Bins::of_integers(whole).shares(draws.values), 0.8);
  } else {
    const Curve curve = density_curve(draws.values);
    panel.add(Mark::band, "outer").along(curve);
    panel.add(Mark::line, "estimate").along(curve);
  }
  if (std::isfinite(draws.truth)) panel.add(Mark::vertical, "truth", "true value").at_x(draws.truth);
}

void add_pairs(Panel& panel, const Dimension& x, const Dimension& y, const PlottedRows& rows) {
  constexpr std::size_t contoured_draws = 8000, fewest_contoured = 200;
  const auto add_points = [&](Layer& points, const Rows& some) {
    for (std::size_t turn = 0; turn < some.size(); ++turn)
      points.at(x.at(some[turn], turn, 0), y.at(some[turn], turn, 1));
  };
  add_points(panel.add(Mark::point, "cloud", "draws"), rows.ordinary);
  if (!x.is_discrete && !y.is_discrete && x.draws.values.size() >= fewest_contoured) {
    add_contours(panel.add(Mark::line, "contour", "50% and 90% of the draws"),
                 finite_sample(x.draws.values, contoured_draws),
                 finite_sample(y.draws.values, contoured_draws), {0.5, 0.9});
  }
  add_points(panel.add(Mark::point, "alarm", "divergences"), rows.divergent);
  if (std::isfinite(x.draws.truth)) panel.add(Mark::vertical, "truth", "true value").at_x(x.draws.truth);
  if (std::isfinite(y.draws.truth)) panel.add(Mark::horizontal, "truth", "true value").at_y(y.draws.truth);
}

Chart corner_chart(const Posterior& posterior) {
  const Elements shown = posterior.featured(most_in_corner);
  const PlottedRows rows = plotted_rows(posterior.fit.run, shown.size() > 4 ? 600 : 1500);
  const std::vector<Dimension> dimensions = dimensions_of(posterior, shown, rows.divergent);
  const int count = static_cast<int>(shown.size()), side = std::min(880 / count - 10, 230);
  Chart chart{"corner",
              "Corner plot",
              "A thin ridge means that the data cannot tell two parameters apart. Divergences that gather in "
              "one place, such as the neck of a funnel, mark what the sampler cannot explore.",
              count,
              side,
              side * 5 / 6,
              8};
  chart.remark(rows.remark);
  chart.remark(posterior.selection_remark(shown));
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column) {
      Panel& panel = chart.add({.x = corner_axis(dimensions[column], row + 1 == count),
                                .y = corner_axis(dimensions[row], column == 0)});
      if (row == 0 && column == 0) panel.title = dimensions[0].draws.label;
      if (column == row) add_marginal(panel, dimensions[row].draws);
      if (column < row) add_pairs(panel, dimensions[column], dimensions[row], rows);
    }
  }
  return chart;
}

Chart parallel_chart(const Posterior& posterior) {
  constexpr double farthest = 6;
  const Elements shown = posterior.featured(most_in_parallel);
  const PlottedRows rows = plotted_rows(posterior.fit.run, 300);
  const std::vector<Dimension> dimensions = dimensions_of(posterior, shown, {});
  Chart chart{"parallel",
              "Parallel coordinates",
              "Each line is one draw. Where divergences pinch together on an axis, that parameter is "
              "involved in them.",
              1,
              std::min(140 * static_cast<int>(shown.size()) + 140, 960),
              280};
  chart.remark(rows.remark);
  chart.remark(posterior.selection_remark(shown));
  Panel& panel = chart.add({.y = {.title = "standard deviations from the mean", .range = {-3, 3}}});
  std::vector<Moments> moments;
  for (const Dimension& dimension : dimensions) {
    panel.x.labels.push_back(dimension.draws.label);
    moments.push_back(moments_of(dimension.draws.values));
  }
  const auto add_value = [&](Layer& layer, std::size_t k, double value) {
    const double z = (value - moments[k].mean) / std::sqrt(moments[k].variance);
    layer.at(static_cast<double>(k), z);
    panel.y.range.include(std::clamp(1.05 * z, -farthest, farthest));
  };
  const auto add_lines = [&](Layer& lines, const Rows& some) {
    for (const std::size_t row : some) {
      for (std::size_t k = 0; k < dimensions.size(); ++k)
        add_value(lines, k, dimensions[k].draws.values[row]);
      lines.gap();
    }
  };
  add_lines(panel.add(Mark::line, "threads", "draws"), rows.ordinary);
  add_lines(panel.add(Mark::line, rows.divergent.size() > 20 ? "alarm_threads" : "alarm", "divergences"),
            rows.divergent);
  Layer& truths = panel.add(Mark::point, "observed", "true value");
  for (std::size_t k = 0; k < dimensions.size(); ++k) {
    if (std::isfinite(dimensions[k].draws.truth)) add_value(truths, k, dimensions[k].draws.truth);
  }
  return chart;
}

}  // namespace

void add_joint(Section& section, const Posterior& posterior) {
  if (posterior.featured(2).size() < 2)
    return section.omit("corner plot or parallel coordinates", "they need two variables that vary");
  section.plot(corner_chart(posterior));
  section.plot(parallel_chart(posterior));
}

}  // namespace warpfrog::report
