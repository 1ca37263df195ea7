#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/calibration.hpp"
#include "diagnostics/profile.hpp"
#include "host/analysis/diagnose.hpp"
#include "host/report/sections/sections.hpp"
#include "host/report/shapes.hpp"
#include "host/support/error.hpp"
#include "host/support/number_text.hpp"

namespace warpfrog::report {
namespace {

using diagnostics::low_e_bfmi;

constexpr std::size_t most_panels = 8;
constexpr const char* farthest_legend = "the chain farthest from the rest";

struct Series {
  ScaledDraws draws;
  Summary summary;
};

// Picks all chains if there is room. Otherwise it picks the first few, and the one farthest from the rest.
std::vector<std::size_t> sample_of_chains(const Draws& run, const Summary& summary, std::size_t most) {
  const Mixing& mixing = summary.mixing;
  const std::size_t farthest =
      (mixing.scale.outlier_offset > mixing.location.outlier_offset ? mixing.scale : mixing.location)
          .outlier_chain;
  std::vector<std::size_t> chains;
  for (std::size_t chain = 0; chains.size() < std::min(run.chains, most); ++chain) {
    if (run.chains <= most || chain != farthest) chains.push_back(chain);
  }
  if (run.chains > most) chains.back() = farthest;
  return chains;
}

void add_band_of_chains(Panel& panel, const Draws& run, const std::vector<double>& values) {
  constexpr std::size_t most_windows = 50, least_pooled = 200;
  const std::size_t windows =
      std::clamp<std::size_t>(run.chains * run.draws / least_pooled, 1, std::min(most_windows, run.draws));
  Layer& band = panel.add(Mark::band, "backdrop", "central 90% of all chains");
  for (std::size_t window = 0; window < windows; ++window) {
    const std::size_t first = window * run.draws / windows, past = (window + 1) * run.draws / windows;
    std::vector<double> pooled;
    for (std::size_t start = 0; start < values.size(); start += run.draws)
      pooled.insert(pooled.end(), values.data() + start + first, values.data() + start + past);
    const std::vector<double> q = sample_quantiles(pooled, {0.05, 0.95});
    if (window == 0) band.between(1, q[0], q[1]);
    band.between(static_cast<double>(first + 1 + past) / 2, q[0], q[1]);
    if (window + 1 == windows) band.between(static_cast<double>(run.draws), q[0], q[1]);
  }
}

void add_divergence_ticks(Panel& panel, const Draws& run) {
  std::vector<double> draws;
  for (std::size_t i = 0; i < run.stats.diverging.size(); ++i) {
    if (run.stats.diverging[i] != 0) draws.push_back(static_cast<double>(i % run.draws + 1));
  }
  panel.add(Mark::tick, "alarm", "divergence in any chain").x = finite_sample(draws, 200);
}

std::size_t trace_step(const Draws& run) {
  constexpr std::size_t most_points = 400;
  return (run.draws + most_points - 1) / most_points;
}

Panel trace_panel(const Draws& run, const Series& series) {
  constexpr std::size_t most_lines = 4;
  const std::vector<double>& values = series.draws.values;
  Panel panel{.title = series.draws.label,
              .x = {"draw", Axis::Ticks::integers, {1, static_cast<double>(run.draws)}}};
  if (series.summary.mixing.discrete) panel.y.ticks = Axis::Ticks::integers;
  if (run.chains > 1) add_band_of_chains(panel, run, values);
  const std::vector<std::size_t> chains = sample_of_chains(run, series.summary, most_lines);
  for (std::size_t k = 0; k < chains.size(); ++k) {
    const bool is_farthest = run.chains > most_lines && k + 1 == most_lines;
    const std::string legend = run.chains <= most_lines ? fmt::format("chain {}", k + 1)
                               : is_farthest            ? farthest_legend
                                                        : "";
    Layer& line = panel.add(Mark::line, fmt::format("chain{}", k), legend);
    for (std::size_t draw = 0; draw < run.draws; draw += trace_step(run))
      line.at(static_cast<double>(draw + 1), values[chains[k] * run.draws + draw]);
    if (is_farthest)
      panel.subtitle = fmt::format("chains {}, {}, {}, and {} as the farthest", chains[0] + 1, chains[1] + 1,
                                   chains[2] + 1, chains[3] + 1);
  }
  if (std::isfinite(series.draws.truth))
    panel.add(Mark::horizontal, "truth", "true value").at_y(series.draws.truth);
  add_divergence_ticks(panel, run);
  return panel;
}

Chart trace_chart(const Draws& run, const std::vector<Series>& all) {
  Chart chart{"traces", "Traces",
              "Well-mixed chains overlap like noise in a level band. Look for drift, flat stretches and a "
              "chain that keeps apart."};
  if (trace_step(run) > 1) chart.remark(fmt::format("The lines join one draw in {}.", trace_step(run)));
  for (const Series& series : all) chart.add(trace_panel(run, series));
  if (const std::vector<double>& lp = run.stats.lp; !lp.empty()) {
    const Summary summary = summarize(DrawsView::dense(lp.data(), 1, run.chains, run.draws))[0];
    if (summary.sd > 0) chart.add(trace_panel(run, {{"log density", lp, undefined}, summary}));
  }
  chart.tile(3);
  return chart;
}

Panel rank_panel(const Draws& run, const Series& series) {
  constexpr std::size_t most_rows = 6;
  constexpr double floor = 0.45, room = 0.9;  // in row heights; a row is centred on its number
  const std::size_t bins = std::clamp<std::size_t>(run.draws / 25, 4, 20);
  const auto counts =
      rank_histograms(DrawsView::dense(series.draws.values.data(), 1, run.chains, run.draws), bins);
  const std::vector<std::size_t> chains = sample_of_chains(run, series.summary, most_rows);
  const double even = static_cast<double>(run.draws) / static_cast<double>(bins),
               width = 100 / static_cast<double>(bins);
  double tallest = 1.5 * even;
  for (const std::size_t chain : chains) tallest = std::max(tallest, std::ranges::max(counts[chain]));
  Panel panel{series.draws.label,
              "R-hat " + fixed(series.summary.rhat, 3),
              {.title = "rank (%)", .range = {0, 100}},
              {"chain"}};
  Layer &bars = panel.add(Mark::box, "solid"), &farthest = panel.add(Mark::box, "second", farthest_legend);
  Layer& level = panel.add(Mark::horizontal, "truth", "even ranks");
  for (const std::size_t chain : chains) {
    const double base = static_cast<double>(panel.y.labels.size()) + floor;
    panel.y.labels.push_back(std::to_string(chain + 1));
    level.at_y(base - room * even / tallest);
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const double left = width * static_cast<double>(bin);
      (run.chains > most_rows && chain == chains.back() ? farthest : bars)
          .from_to(left + 0.3, base, left + width - 0.3, base - room * counts[chain][bin] / tallest);
    }
  }
  return panel;
}

// Returns how many chains suffice to show autocorrelation and ESS. An ensemble's walkers stay together.
std::size_t profiled_chains(const Draws& run) {
  constexpr std::size_t most_draws = 50'000, fewest_chains = 4;
  const std::size_t unit = std::max<std::size_t>(run.walkers, 1);
  const std::size_t chains = std::max(most_draws / run.draws, fewest_chains);
  // The ESS of chains that disagree is about their number, and a few might happen to agree.
  const std::size_t enough =
      run.verdict.converged ? chains : std::max<std::size_t>(10 * most_draws / run.draws, 64);
  return std::min((enough + unit - 1) / unit * unit, run.chains);
}

DrawsView profiled_view(const Draws& run, const Series& series) {
  return DrawsView::dense(series.draws.values.data(), 1, profiled_chains(run), run.draws)
      .in_ensembles_of(run.walkers);
}

double ess_scale(const Draws& run) {
  return static_cast<double>(run.chains) / static_cast<double>(profiled_chains(run));
}

Panel autocorrelation_panel(const Draws& run, const Series& series) {
  const double time = std::fmax(series.summary.mixing.location.autocorrelation_time, 1);
  const auto last = std::min(static_cast<std::size_t>(std::clamp(3 * time, 20.0, 100.0)), run.draws / 2);
  const std::vector<double> values = autocorrelations(profiled_view(run, series), last);
  Panel panel{.title = series.draws.label, .x = {"lag", Axis::Ticks::integers}, .y = {.range = {-0.25, 1}}};
  panel.add(Mark::horizontal, "guide").at_y(0);
  Curve tops{std::vector<double>(values.size()), values};
  std::iota(tops.x.begin(), tops.x.end(), 0);
  add_bars(panel.add(Mark::box, "solid"), tops, 0.7);
  for (const double value : values) panel.y.range.include(value);
  return panel;
}

Panel ess_panel(const Series& series, std::string x_title) {
  Panel panel{
      .title = series.draws.label, .x = {std::move(x_title)}, .y = {.title = "ESS", .starts_at_zero = true}};
  panel.add(Mark::horizontal, "limit", "400, the least to trust").at_y(RunEvidence().ess_target);
  return panel;
}

Panel quantile_ess_panel(const Draws& run, const Series& series) {
  Panel panel = ess_panel(series, "quantile");
  panel.x.range = Range{0, 1}.widened();
  Curve curve{{ess_probabilities.begin(), ess_probabilities.end()},
              quantile_ess(profiled_view(run, series), ess_probabilities)};
  for (double& ess : curve.y) ess *= ess_scale(run);
  panel.add(Mark::line, "estimate").along(curve);
  panel.add(Mark::point, "estimate").along(curve);
  return panel;
}

Panel ess_growth_panel(const Draws& run, const Series& series) {
  constexpr std::size_t steps = 8;
  Panel panel = ess_panel(series, "draws per chain");
  panel.x.starts_at_zero = true;
  Curve bulk, tail;
  for (const EssSoFar& so_far : ess_growth(profiled_view(run, series), steps)) {
    bulk.x.push_back(static_cast<double>(so_far.draws));
    bulk.y.push_back(so_far.bulk * ess_scale(run));
    tail.y.push_back(so_far.tail * ess_scale(run));
  }
  tail.x = bulk.x;
  panel.add(Mark::line, "estimate").along(bulk);
  panel.add(Mark::point, "estimate", "bulk").along(bulk);
  panel.add(Mark::line, "second").along(tail);
  panel.add(Mark::point, "second", "tail").along(tail);
  return panel;
}

void add_profiles(Section& section, const Draws& run, const std::vector<Series>& all) {
  constexpr std::size_t fewest_draws = 8;
  const auto plot = [&](Chart chart, Panel (*panel_of)(const Draws&, const Series&)) {
    for (const Series& series : all) chart.add(panel_of(run, series));
    chart.tile(4);
    section.plot(chart);
  };
  if (run.draws < fewest_draws) throw UserError("the chains are too short");
  if (run.chains > 1) {
    plot({.id = "ranks",
          .title = "Ranks",
          .reading = "Each row is a histogram of one chain's ranks among the draws of all. It is flat, but "
                     "for noise, if that chain explores what the others do.",
          .height = 160},
         rank_panel);
  } else {
    section.omit("rank plots", "there is only one chain");
  }
  const std::string subset = profiled_chains(run) == run.chains
                                 ? ""
                                 : fmt::format(" This is estimated from {} of the chains.",
                                               with_commas(static_cast<double>(profiled_chains(run))));
  plot({"autocorrelation", "Autocorrelation",
        "The mean over the chains. The sooner it falls to zero, the more each draw is worth." + subset},
       autocorrelation_panel);
  plot({"ess-quantile", "ESS by quantile",
        "How well each part of the distribution is known. A dip at an end means that this tail is explored "
        "slowly." +
            subset},
       quantile_ess_panel);
  plot({"ess-growth", "ESS as the run grows",
        "It should rise along a straight line. If it levels off or drops, more draws may not help." + subset},
       ess_growth_panel);
}

Panel e_bfmi_panel(const Draws& run) {
  constexpr std::size_t most_points = 500;
  const std::vector<double> fractions =
      e_bfmi(DrawsView::dense(run.stats.energy.data(), 1, run.chains, run.draws));
  Panel panel{
      .title = "E-BFMI of each chain", .x = {"chain", Axis::Ticks::integers}, .y = {.starts_at_zero = true}};
  if (run.chains > most_points) panel.title = fmt::format("E-BFMI of {} of the chains", most_points);
  panel.add(Mark::horizontal, "limit", fmt::format("{}, below which it is low", low_e_bfmi)).at_y(low_e_bfmi);
  Layer& points = panel.add(Mark::point, run.chains > 100 ? "dots" : "estimate");
  for (const std::size_t chain : spread_indexes(run.chains, most_points))
    points.at(static_cast<double>(chain + 1), fractions[chain])
        .saying(fmt::format("chain {}: {:.2f}", chain + 1, fractions[chain]));
  return panel;
}

void add_energy(Section& section, const Draws& run) {
  std::vector<double> levels = finite_sample(run.stats.energy), changes;
  for (const std::size_t i : spread_indexes(run.stats.energy.size(), 20000)) {
    if (i % run.draws > 0) changes.push_back(run.stats.energy[i] - run.stats.energy[i - 1]);
  }
  if (!(bulk_range(changes).width() > 0)) throw UserError("these draws come with no Hamiltonian energies");
  const double mean = moments_of(levels).mean;
  for (double& level : levels) level -= mean;
  Range range = bulk_range(levels);
  range.include(bulk_range(changes));
  Chart chart{"energy", "Energy",
              "If the changes of energy are much narrower than its whole range, the sampler reaches the "
              "tails slowly. E-BFMI is the ratio of their variances."};
  Panel& panel = chart.add(
      {.title = "Energy and its changes", .x = {.title = "energy", .range = range}, .y = hidden_height()});
  panel.add(Mark::band, "prior", "energy, less its mean").along(Smoother(range, levels).density(levels));
  panel.add(Mark::line, "estimate", "change from one draw to the next")
      .along(Smoother(range, changes).density(changes));
  chart.add(e_bfmi_panel(run));
  chart.tile(2);
  section.plot(chart);
}

}  // namespace

void add_chains(Section& section, const Posterior& posterior) {
  const Draws& run = posterior.fit.run;
  const Elements shown = posterior.featured(most_panels);
  std::vector<Series> all;
  for (const Element* element : shown) all.push_back({scaled_draws(posterior, *element), element->summary});
  if (all.empty()) {
    section.omit("traces, ranks, autocorrelation or ESS",
                 "every variable is constant, or has draws that are not finite");
  } else {
    section.note(posterior.selection_remark(shown));
    section.plot(trace_chart(run, all));
    section.attempt("ranks, autocorrelation or ESS", [&] { add_profiles(section, run, all); });
  }
  section.attempt("energy plot", [&] { add_energy(section, run); });
}

}  // namespace warpfrog::report
