#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/calibration.hpp"
#include "host/analysis/rows.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"
#include "host/support/error.hpp"
#include "host/support/number_text.hpp"

namespace warpfrog::report {
namespace {

constexpr std::size_t most_densities = 16;

bool has_truth(const Element& element) { return std::isfinite(element.truth); }
bool is_parameter(const Element* element) { return element->role == Variable::Role::parameter; }

// Many short chains have an R-hat above 1.01 by chance, which the verdict allows for.
bool is_rhat_high(const Summary& summary, const diagnostics::Calibration& chance) {
  const auto is_beyond = [&](const Agreement& one) { return one.rhat > chance.rhat_limit(one); };
  return summary.rhat > 1.05 ||
         (summary.rhat > 1.01 && (is_beyond(summary.mixing.location) || is_beyond(summary.mixing.scale)));
}

std::vector<Cell> table_row(const Element& element, const diagnostics::Calibration& chance, bool with_truth) {
  const Summary& s = element.summary;
  std::vector<Cell> cells = {{element.label, !element.is_finite()}};
  for (const double value : {s.mean, s.sd, s.q5, s.q50, s.q95, s.hdi_low, s.hdi_high})
    cells.push_back({at_scale(value, scale_of(s), 3)});
  if (with_truth) cells.push_back({at_scale(element.truth, scale_of(s), 3)});
  cells.push_back({at_scale(s.mcse_mean, s.mcse_mean, 2)});
  for (const double ess : {s.ess_bulk, s.ess_tail})
    cells.push_back({with_commas(ess), ess < RunEvidence().ess_target});
  cells.push_back({fixed(s.rhat, 3), is_rhat_high(s, chance)});
  return cells;
}

void add_coverage(Section& section, const Posterior& posterior) {
  std::size_t given = 0, covered = 0;
  for (const Element& element : posterior.elements) {
    given += has_truth(element);
    covered += element.truth >= element.summary.hdi_low && element.truth <= element.summary.hdi_high;
  }
  if (given == 0) return;
  section.paragraph(fmt::format("The {} HDI holds the true value in {} of {}.", percent(posterior.hdi_mass),
                                covered, counted(given, "case")));
}

void add_table(Section& section, const Posterior& posterior) {
  constexpr std::size_t most_rows = 500, most_in_order = 40;
  Elements rows;
  for (const Element& element : posterior.elements) rows.push_back(&element);
  const bool is_sorted = rows.size() > most_in_order;
  if (is_sorted) {
    rows = posterior.pick(rows, most_rows);
    sort_worst_first(rows);
    std::stable_partition(rows.begin(), rows.end(), is_parameter);
  }
  const bool with_truth = std::ranges::any_of(posterior.elements, has_truth);
  Table table = {{{""}, {"mean"}, {"sd"}, {"5%"}, {"median"}, {"95%"}, {"HDI low"}, {"HDI high"}}};
  if (with_truth) table[0].push_back({"true"});
  table[0].insert(table[0].end(), {{"MCSE"}, {"bulk ESS"}, {"tail ESS"}, {"R-hat"}});
  const SampleResult& run = posterior.fit.run;
  const diagnostics::Calibration chance(run.summary.size() + 1, run.chains, run.draws);
  for (const Element* element : rows) table.push_back(table_row(*element, chance, with_truth));
  section.table(table);
  section.note(fmt::format(
      "The HDI is the shortest interval with {} of the draws, and MCSE is the Monte Carlo error of the mean. "
      "A cell turns orange for an ESS below 400, or an R-hat beyond chance.{}{}",
      percent(posterior.hdi_mass),
      is_sorted ? " The table scrolls. Parameters come first, from the worst-mixed down." : "",
      rows.size() == posterior.elements.size()
          ? ""
          : fmt::format(" Shown are {} of {} rows: `warpfrog summary --all` has the rest.", rows.size(),
                        with_commas(static_cast<double>(posterior.elements.size())))));
  add_coverage(section, posterior);
}

// The part of the curve from `low` to `high`, with its heights there.
Curve part_of(const Curve& curve, double low, double high) {
  Curve part;
  for (std::size_t i = 0; i + 1 < curve.x.size(); ++i) {
    if (curve.x[i + 1] < low || curve.x[i] > high) continue;
    for (const double x : {std::max(curve.x[i], low), std::min(curve.x[i + 1], high)}) {
      if (!part.x.empty() && part.x.back() == x) continue;
      part.x.push_back(x);
      part.y.push_back(
          std::lerp(curve.y[i], curve.y[i + 1], (x - curve.x[i]) / (curve.x[i + 1] - curve.x[i])));
    }
  }
  return part;
}

void add_probabilities(Panel& panel, const Curve& shares, const Summary& s, const std::string& hdi) {
  panel.x.ticks = Axis::Ticks::integers;
  Layer &outside = panel.add(Mark::box, "backdrop"), &inside = panel.add(Mark::box, "outer", hdi);
  Layer& tops = panel.add(Mark::point, "estimate");
  for (std::size_t i = 0; i < shares.x.size(); ++i) {
    const double x = shares.x[i];
    add_bars(x >= s.hdi_low && x <= s.hdi_high ? inside : outside, {{x}, {shares.y[i]}}, 0.8);
    tops.at(x, shares.y[i]).saying(fmt::format("{:.0f}: probability {:.3f}", x, shares.y[i]));
  }
  panel.y = {.range = {0, 1.1 * std::ranges::max(shares.y)}};
}

Panel density_panel(const Posterior& posterior, const Element& element) {
  const Summary& s = element.summary;
  const std::vector<double> draws = posterior.draws(element);
  const auto text = [&](double value) {
    return s.mixing.discrete ? fmt::format("{}", value) : at_scale(value, scale_of(s), 2);
  };
  Panel panel{element.label,
              fmt::format("median {}, HDI {} to {}", text(s.q50), text(s.hdi_low), text(s.hdi_high))};
  panel.y = hidden_height();
  if (!element.is_finite()) {
    const auto others = std::ranges::count_if(draws, [](double x) { return !std::isfinite(x); });
    panel.subtitle = fmt::format("without {} not finite", counted(others, "draw"));
  }
  const std::string hdi = percent(posterior.hdi_mass) + " HDI";
  if (const Range whole = whole_range(draws); !whole.is_empty()) {
    add_probabilities(panel, Bins::of_integers(whole).shares(draws), s, hdi);
  } else {
    const Curve curve = density_curve(draws);
    if (s.hdi_low <= s.hdi_high)
      panel.add(Mark::band, "outer", hdi).along(part_of(curve, s.hdi_low, s.hdi_high));
    panel.add(Mark::line, "estimate").along(curve);
  }
  if (has_truth(element)) panel.add(Mark::vertical, "truth", "true value").at_x(element.truth);
  return panel;
}

void add_densities(Section& section, const Posterior& posterior) {
  Elements shown = posterior.pick(posterior.main_elements(), most_densities);
  Chart chart{"densities", "Posterior densities", "The shaded part of each is its HDI."};
  chart.remark(posterior.selection_remark(shown));
  for (const Element& element : posterior.elements) {
    const bool is_scalar = variable_of(element.name) == element.name;
    if (shown.size() < most_densities && is_scalar && !element.is_constant() &&
        std::ranges::count(shown, &element) == 0)
      shown.push_back(&element);
  }
  for (const Element* element : shown) {
    Panel panel = density_panel(posterior, *element);
    if (std::ranges::any_of(panel.layers, [](const Layer& one) { return !one.y.empty(); }))
      chart.add(std::move(panel));
  }
  if (chart.panels.empty()) throw UserError("every draw is the same, or not finite");
  chart.tile(4);
  section.plot(chart);
}

// A variable has an axis of its own. Neighbouring scalars share one while each stays visible on it.
bool shares_axis(const Elements& group, const Element& element) {
  constexpr double widest_ratio = 15;
  const auto is_scalar = [](const Element& one) { return variable_of(one.name) == one.name; };
  if (!is_scalar(element) || !is_scalar(*group[0]))
    return variable_of(element.name) == variable_of(group[0]->name);
  Range joint{element.summary.hdi_low, element.summary.hdi_high};
  double narrowest = joint.width();
  for (const Element* one : group) {
    joint.include({one->summary.hdi_low, one->summary.hdi_high});
    narrowest = std::min(narrowest, one->summary.hdi_high - one->summary.hdi_low);
  }
  return joint.width() <= widest_ratio * narrowest;
}

Panel forest_panel(const Posterior& posterior, const Elements& group) {
  constexpr int row_height = 17;
  Panel panel{.height = row_height * static_cast<int>(group.size())};
  Layer& zero = panel.add(Mark::vertical, "guide");
  Layer& hdi = panel.add(Mark::segment, "estimate", percent(posterior.hdi_mass) + " HDI");
  Layer &half = panel.add(Mark::segment, "inner", "central 50%"),
        &truth = panel.add(Mark::point, "true_point", "true value");
  Layer& median = panel.add(Mark::point, "centre", "median");
  Range range;
  for (const Element* element : group) {
    const Summary& s = element->summary;
    const auto row = static_cast<double>(panel.y.labels.size());
    const std::vector<double> quartiles = sample_quantiles(posterior.draws(*element), {0.25, 0.75});
    panel.y.labels.push_back(element->label);
    hdi.from_to(s.hdi_low, row, s.hdi_high, row);
    half.from_to(quartiles[0], row, quartiles[1], row);
    median.at(s.q50, row).saying(fmt::format("{}: {}", element->label, at_scale(s.q50, scale_of(s), 3)));
    if (has_truth(*element)) truth.at(element->truth, row);
    range.include({s.hdi_low, s.hdi_high});
  }
  if (range.low < 0 && range.high > 0) zero.at_x(0);
  return panel;
}

void add_forest(Section& section, const Posterior& posterior) {
  constexpr std::size_t most_rows = 48;
  Elements candidates = posterior.featured(posterior.elements.size());
  // A transformed parameter is often the effect of interest, but may also be a mean for every data row.
  Elements transformed;
  for (const Element& element : posterior.elements) {
    if (element.role == Variable::Role::transformed_parameter && element.is_finite() &&
        !element.is_constant() && !posterior.is_chosen && !candidates.empty() && is_parameter(candidates[0]))
      transformed.push_back(&element);
  }
  if (candidates.size() + transformed.size() <= most_rows)
    candidates.insert(candidates.end(), transformed.begin(), transformed.end());
  if (candidates.empty()) throw UserError("every variable is constant, or has draws that are not finite");
  Elements shown = posterior.pick(candidates, most_rows);
  std::ranges::sort(shown, {}, &Element::column);
  Chart chart{"forest", "Forest plot", "Intervals on one axis can be compared.", 1, 720};
  if (shown.size() < candidates.size())
    chart.remark(fmt::format("Shown are the worst-mixed {} of {}.", shown.size(),
                             with_commas(static_cast<double>(candidates.size()))));
  std::vector<Elements> groups;
  for (const Element* element : shown) {
    if (groups.empty() || !shares_axis(groups.back(), *element)) groups.emplace_back();
    groups.back().push_back(element);
  }
  chart.gap = 12;
  for (const Elements& group : groups) chart.add(forest_panel(posterior, group));
  section.plot(chart);
}

std::string extremes_text(const Fit& fit) {
  const NamedSummary *highest = nullptr, *lowest = nullptr;
  const auto ess_of = [](const NamedSummary* one) {
    return std::fmin(one->summary.ess_bulk, one->summary.ess_tail);
  };
  for (const NamedSummary& one : fit.run.summary) {
    if (!one.is_parameter || std::isnan(one.summary.rhat) || std::isnan(ess_of(&one))) continue;
    if (highest == nullptr || one.summary.rhat > highest->summary.rhat) highest = &one;
    if (lowest == nullptr || ess_of(&one) < ess_of(lowest)) lowest = &one;
  }
  if (highest == nullptr) return "";
  const std::string ess = with_commas(ess_of(lowest)),
                    name = shortened(with_labels(lowest->name, fit.labels));
  // The ESS is no guarantee if the chains missed part of the posterior, so a failed run words it plainly.
  const std::string worth =
      fit.run.verdict.converged
          ? fmt::format("They are worth at least {} independent draws (the ESS of {})", ess, name)
          : fmt::format("The smallest ESS is {} ({})", ess, name);
  return fmt::format(" {}, and the largest R-hat is {} ({}).", worth, fixed(highest->summary.rhat, 3),
                     shortened(with_labels(highest->name, fit.labels)));
}

}  // namespace

Judgement judgement_of(const Posterior& posterior) {
  const SampleResult& run = posterior.fit.run;
  const bool has_no_divergences = !run.stats.diverging.empty() && run.divergences == 0;
  return {run.verdict.converged,
          run.verdict.converged ? "Converged: the diagnostics give no reason to distrust these numbers."
          : run.is_complete     ? "Not converged: do not trust these numbers."
                                : "Incomplete: do not trust these numbers yet.",
          fmt::format("There {} {} {} of {} {}.{}{}", run.chains == 1 ? "is" : "are",
                      with_commas(static_cast<double>(run.chains)), run.chains == 1 ? "chain" : "chains",
                      with_commas(static_cast<double>(run.draws)), run.draws == 1 ? "draw" : "draws",
                      extremes_text(posterior.fit), has_no_divergences ? " No draw diverged." : ""),
          run.verdict.warnings};
}

void add_summary(Section& section, const Posterior& posterior) {
  if (posterior.elements.empty()) return section.omit("summary", "the fit has no variable to show");
  add_table(section, posterior);
  section.attempt("densities", [&] { add_densities(section, posterior); });
  section.attempt("forest plot", [&] { add_forest(section, posterior); });
}

}  // namespace warpfrog::report
