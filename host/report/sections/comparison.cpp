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

// Picks the observations with the highest Pareto k, and then a sample of the rest.
std::vector<std::size_t> plotted_observations(const LooResult& loo) {
  constexpr std::size_t most_high = 300, most_others = 1200;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < loo.pointwise.size(); ++i) {
    if (!std::isnan(loo.pointwise[i].pareto_k)) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return loo.pointwise[i].pareto_k; });
  if (order.size() <= most_high + most_others) return order;
  const std::size_t high = std::min(loo.totals.k_above() + 1, most_high);
  std::vector<std::size_t> shown(order.data(), order.data() + high);
  for (const std::size_t i : spread_indexes(order.size() - high, most_others))
    shown.push_back(order[high + i]);
  return shown;
}

Chart pareto_chart(const LooResult& loo) {
  constexpr std::size_t most_named = 5;
  constexpr double highest_drawn = 3;
  const double threshold = loo.totals.k_threshold;
  Chart chart{"pareto-k",
              "Pareto k by observation",
              "k measures how much the posterior rests on one observation. Above the line, its leave-one-out "
              "estimate is not reliable: it may be an outlier, or have a parameter to itself.",
              1,
              900,
              240};
  Panel& panel = chart.add({.x = {"observation", Axis::Ticks::integers,
                                  Range{1, static_cast<double>(loo.pointwise.size())}.widened(0.02)},
                            .y = {"Pareto k"}});
  panel.add(Mark::horizontal, "limit", fmt::format("limit, {:.2f}", threshold)).at_y(threshold);
  Layer &good = panel.add(Mark::point, "dots", "reliable"),
        &bad = panel.add(Mark::point, "alarm", "not reliable");
  Layer& names = panel.add(Mark::text, "label");
  const std::vector<std::size_t> shown = plotted_observations(loo);
  Range range{0, threshold};
  for (const std::size_t i : shown) {
    const double k = loo.pointwise[i].pareto_k, x = static_cast<double>(i + 1),
                 y = std::min(k, highest_drawn);
    const std::string name = shortened(loo.observations[i].name);
    (k > threshold ? bad : good).at(x, y).saying(fmt::format("{}: {:.2f}", name, k));
    if (k > threshold && names.x.size() < most_named) names.at(x, y).saying(name);
    range.include(y);
  }
  panel.y.range = range.widened(0.1);
  if (range.high == highest_drawn)
    chart.remark(fmt::format("Values above {0} are drawn at {0}.", highest_drawn));
  if (shown.size() < loo.pointwise.size())
    chart.remark(fmt::format("Drawn are {} of {}, among them the highest.",
                             with_commas(static_cast<double>(shown.size())),
                             with_commas(static_cast<double>(loo.pointwise.size()))));
  return chart;
}

void add_comparison_table(Section& section, const Comparison& comparison) {
  Table table = {
      {{""}, {"elpd_loo"}, {"se"}, {"difference"}, {"se of difference"}, {"p_loo"}, {"high k"}, {"weight"}}};
  for (const ComparedModel& model : comparison.models) {
    const LooTotals& totals = model.totals;
    table.push_back({{shortened(model.name)},
                     {fixed(totals.elpd_loo.value, 1)},
                     {fixed(totals.elpd_loo.se, 1)},
                     {fixed(model.difference.value, 1)},
                     {fixed(model.difference.se, 1)},
                     {fixed(totals.p_loo.value, 1)},
                     {std::to_string(totals.k_above()), totals.k_above() > 0},
                     {fixed(model.weight, 2)}});
  }
  section.table(table);
}

Chart comparison_chart(const Comparison& comparison) {
  Chart chart{"elpd",
              "Expected predictive accuracy",
              "Further right is better. Judge a gap to the best by its own standard error, in orange: the "
              "models share the data, so their errors are not independent.",
              2,
              560,
              40 * static_cast<int>(comparison.models.size())};
  Panel &scores = chart.add({.x = {"elpd_loo"}}),
        &weights = chart.add({.x = {.title = "stacking weight", .range = {0, 1}}, .width = 200});
  const double best = comparison.models[0].totals.elpd_loo.value;
  scores.add(Mark::vertical, "guide").at_x(best);
  Layer &errors = scores.add(Mark::segment, "estimate"),
        &points = scores.add(Mark::point, "estimate", "elpd_loo ± se");
  Layer& gap_errors = scores.add(Mark::segment, "second");
  Layer& gaps = scores.add(Mark::point, "second", "± se of the gap to the best");
  Layer& bars = weights.add(Mark::box, "solid");
  for (const ComparedModel& model : comparison.models) {
    const auto row = static_cast<double>(scores.y.labels.size());
    const Estimate& elpd = model.totals.elpd_loo;
    scores.y.labels.push_back(shortened(model.name));
    weights.y.labels.emplace_back();
    errors.from_to(elpd.value - elpd.se, row, elpd.value + elpd.se, row);
    points.at(elpd.value, row);
    bars.from_to(0, row - 0.25, model.weight, row + 0.25).saying(fixed(model.weight, 3));
    if (row == 0) continue;
    gap_errors.from_to(elpd.value - model.difference.se, row - 0.28, elpd.value + model.difference.se,
                       row - 0.28);
    gaps.at(elpd.value, row - 0.28);
  }
  return chart;
}

// `samples` has one for each model, the best first.
Panel weighted_panel(const Comparison& comparison, const std::vector<const PredictiveSample*>& samples) {
  constexpr std::size_t most_lines = 6;
  const std::vector<double>& observed = samples[0]->observed;
  std::vector<double> pooled;
  for (const PredictiveSample* sample : samples)
    pooled.insert(pooled.end(), sample->replicated.begin(), sample->replicated.end());
  const Extent extent = extent_of(observed, pooled);
  const auto bin_count =
      std::clamp<std::size_t>(static_cast<std::size_t>(2 * std::sqrt(observed.size())), 8, 40);
  const Bins bins = extent.is_whole ? Bins::of_integers(extent.range)
                                    : Bins{extent.range, bin_count}.fitted_to_lattice(pooled);
  Panel panel{
      .x = {shortened(samples[0]->name), extent.is_whole ? Axis::Ticks::integers : Axis::Ticks::numbers},
      .y = hidden_height()};
  Curve histogram = bins.shares(observed), mixture;
  for (double& height : histogram.y) height /= bins.width();
  add_bars(panel.add(Mark::box, "backdrop", "observed"), histogram, 0.94 * bins.width());
  Layer& weighted = panel.add(Mark::line, "mixture", "weighted");
  const Smoother smoother(extent.range.widened(0), pooled);
  for (std::size_t k = 0; k < samples.size(); ++k) {
    const ComparedModel& model = comparison.models[k];
    const Curve curve =
        extent.is_whole ? bins.shares(samples[k]->replicated) : smoother.density(samples[k]->replicated);
    if (k == 0) mixture = {curve.x, std::vector<double>(curve.y.size())};
    for (std::size_t i = 0; i < curve.y.size(); ++i) mixture.y[i] += model.weight * curve.y[i];
    if (k < most_lines)
      panel
          .add(Mark::line, fmt::format("model{}", k),
               fmt::format("{} ({:.2f})", shortened(model.name), model.weight))
          .along(curve);
  }
  weighted.along(mixture);
  return panel;
}

void add_weighted(Section& section, const Comparison& comparison,
                  const std::vector<std::vector<PredictiveSample>>& samples) {
  Chart chart{"weighted",
              "Weighted predictive density",
              "Each model's replicates of the data, pooled over the observations, and their mixture by the "
              "stacking weights.",
              1,
              720,
              240};
  const std::size_t variables = samples[comparison.models[0].input].size();
  for (const ComparedModel& model : comparison.models) {
    if (variables == 0 || samples[model.input].size() != variables)
      return section.omit("weighted predictive density",
                          fmt::format("{} has no replicates of these data", excerpt(model.name)));
  }
  for (std::size_t variable = 0; variable < variables; ++variable) {
    std::vector<const PredictiveSample*> ranked;
    for (const ComparedModel& model : comparison.models) ranked.push_back(&samples[model.input][variable]);
    chart.add(weighted_panel(comparison, ranked));
  }
  section.plot(chart);
}

}  // namespace

std::string ranking_text(const Comparison& comparison) {
  std::vector<std::string> close;
  for (const ComparedModel& model : std::span(comparison.models).subspan(1)) {
    if (!model.is_clearly_worse()) close.push_back(model.name);
  }
  const std::string best = excerpt(comparison.models[0].name);
  if (close.empty())
    return fmt::format("{} predicts best, by more than twice the standard error of each difference.", best);
  return fmt::format("{} predicts best, but the data cannot tell it from {}.", best, listed(close));
}

void add_loo(Section& section, const Posterior& posterior, const LooResult& loo) {
  const LooTotals& totals = loo.totals;
  section.paragraph(fmt::format(
      "elpd_loo, the log score to expect on new data like these, is {} with a standard error of {}. The "
      "model acts as if it had {} parameters (p_loo).",
      fixed(totals.elpd_loo.value, 1), fixed(totals.elpd_loo.se, 1), fixed(totals.p_loo.value, 1)));
  if (loo.chains * loo.draws < posterior.fit.run.chains * posterior.fit.run.draws) {
    section.note(
        fmt::format("To save time this uses {} of the draws, which makes k noisier and may lower its limit. "
                    "`warpfrog loo` uses all.",
                    with_commas(static_cast<double>(loo.chains * loo.draws))));
  }
  // The page shows no WAIC.
  for (const std::string& warning : loo.warnings) {
    if (!warning.starts_with("p_waic")) section.paragraph(warning);
  }
  section.plot(pareto_chart(loo));
}

void add_comparison(Section& section, const Comparison& comparison,
                    const std::vector<std::vector<PredictiveSample>>& samples) {
  for (const std::string& warning : comparison.warnings) section.paragraph(warning);
  add_comparison_table(section, comparison);
  section.plot(comparison_chart(comparison));
  add_weighted(section, comparison, samples);
}

}  // namespace warpfrog::report
