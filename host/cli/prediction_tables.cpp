#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/cli/layout.hpp"
#include "host/cli/prediction_results.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog::cli {
namespace {

constexpr std::size_t most_predictions = 20, most_surprises = 5;
constexpr const char* all_rows_hint = "--all shows all.";

std::string percent(double share) { return fmt::format("{:g}%", 100 * share); }

// Heavy tails make the sd far wider than the bulk.
double scale_of(const Interval& x) { return x.high > x.low ? std::fmin(x.sd, x.high - x.low) : x.sd; }

std::string lines_paragraph(const std::vector<SourceLine>& lines) {
  return lines.empty() ? "" : lines_text(lines) + '\n';
}

std::string written(const std::filesystem::path& output) {
  return output.empty() ? "" : fmt::format("\nWrote {}.\n", output.string());
}

std::string predictions_table(const Predictions& p, bool all_rows) {
  const std::string low = percent((1 - p.mass) / 2), high = percent((1 + p.mass) / 2);
  std::vector<Cells> table = {{"", "observed", "mean", "sd", low, "50%", high}};
  if (!p.means.empty()) table[0].insert(table[0].end(), {"mean " + low, "mean " + high});
  const std::size_t shown = all_rows ? p.elements.size() : std::min(p.elements.size(), most_predictions);
  for (std::size_t k = 0; k < shown; ++k) {
    const Interval& x = p.outcomes[k];
    const auto real = [&](double value) { return at_scale(value, scale_of(x), 2); };
    const auto outcome = [&](double value) {
      return p.elements[k].is_integer ? fixed(value, 0) : real(value);
    };
    Cells& row = table.emplace_back(Cells{p.elements[k].name, outcome(p.elements[k].values[0]),
                                          real((p.means.empty() ? x : p.means[k]).mean), real(x.sd),
                                          outcome(x.low), outcome(x.median), outcome(x.high)});
    if (!p.means.empty()) row.insert(row.end(), {real(p.means[k].low), real(p.means[k].high)});
  }
  if (shown < p.elements.size())
    table.push_back({fmt::format("  ... and {} more. {}", p.elements.size() - shown, all_rows_hint)});
  return lines_paragraph(p.lines) + lay_out(std::move(table));
}

std::string statistics_table(const VariableCheck& check, double mass) {
  std::vector<Cells> table = {
      {check.name, "observed", "replicated", percent((1 - mass) / 2), percent((1 + mass) / 2), "p"}};
  for (const StatisticCheck& s : check.statistics) {
    const auto real = [&](double value) { return at_scale(value, scale_of(s.replicated), 2); };
    table.push_back({s.name, real(s.observed), real(s.replicated.mean), real(s.replicated.low),
                     real(s.replicated.high), fixed(s.p_value, 3)});
  }
  return lay_out(std::move(table));
}

std::string surprises_table(const VariableCheck& check, bool all_rows) {
  std::vector<std::size_t> order(check.elements.size());
  std::iota(order.begin(), order.end(), 0);
  if (!all_rows) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t k) { return std::fmax(std::abs(check.p_values[k] - 0.5), 0); });
    order.resize(std::min(order.size(), most_surprises));
  }
  std::vector<Cells> table = {{all_rows ? "" : "least expected", "observed", "predicted", "p"}};
  for (const std::size_t k : order) {
    const Observation& element = check.elements[k];
    const auto real = [&](double value) { return at_scale(value, std::sqrt(check.mse), 2); };
    table.push_back({element.name, element.is_integer ? fixed(element.values[0], 0) : real(element.values[0]),
                     real(check.predictions[k]), fixed(check.p_values[k], 3)});
  }
  return lay_out(std::move(table));
}

std::string errors_text(const VariableCheck& check, double mass) {
  std::string text = fmt::format("Mean squared error {:.4g}", check.mse);
  const Interval& r = check.r_squared;
  if (!std::isnan(r.mean)) {
    text += fmt::format(". Bayesian R² {:.3f}, with {} from {:.3f} to {:.3f}", r.mean, percent(mass), r.low,
                        r.high);
  }
  return text + ".\n";
}

}  // namespace

std::string prior_tables(const PriorResult& result, const PriorJob& job, const TableOptions& options) {
  const SampleResult& run = result.fit.run;
  std::string text = result.fit.has_verdict
                         ? fmt::format("{} of {} from the prior, by NUTS", counted(run.chains, "chain"),
                                       counted(run.draws, "draw"))
                         : fmt::format("{} from the prior", counted(run.draws, "independent draw"));
  text += fmt::format(", with seed {}\n\n{}", result.fit.seed,
                      summary_table(result.fit, options, std::nullopt, all_rows_hint));
  if (result.fit.has_verdict) text += '\n' + verdict_text(run);
  if (!result.predictions.elements.empty())
    text += '\n' + predictions_table(result.predictions, options.all_rows);
  return text + written(job.output);
}

std::string predict_tables(const PredictResult& result, const PredictJob& job, const TableOptions& options) {
  std::string text = fmt::format("{} of the posterior\n", counted(result.draws, "draw"));
  for (std::size_t k = 0; job.fits.size() > 1 && k < job.fits.size(); ++k) {
    text += fmt::format("  {:.3f} from {}\n", result.weights[k], printable(job.fits[k].string()));
  }
  text += '\n' + (result.generated ? summary_table(*result.generated, options, std::nullopt, all_rows_hint)
                                   : predictions_table(result.predictions, options.all_rows));
  return text + written(job.output);
}

std::string check_tables(const CheckResult& result, const TableOptions& options) {
  std::string text = fmt::format("{} of the {} data\n\n{}", counted(result.draws, "replicate"),
                                 result.is_held_out ? "held-out" : "fitted", lines_paragraph(result.lines));
  for (const VariableCheck& check : result.variables) {
    text += fmt::format("{}\n{}\n{}\n", statistics_table(check, result.mass),
                        surprises_table(check, options.all_rows), errors_text(check, result.mass));
  }
  const LogScore& score = result.log_score;
  text +=
      fmt::format("Log score {} (se {}) for {}.{}\n", fixed(score.total, 1), fixed(score.se, 1),
                  counted(score.pointwise.size(), "observation"),
                  result.is_held_out ? "" : " On fitted data that is too high: `warpfrog loo` corrects it.");
  if (result.variables.empty()) return text;
  return text +
         "p is the chance of a replicate below what was observed. Near 0 or 1, the model misses that "
         "feature.\n";
}

std::string split_density_table(const SplitDensity& result) {
  std::vector<Cells> table = {{"point", "log prior", "log likelihood", "log posterior", "log Jacobian"}};
  for (const DensityParts& at : result.points) {
    table.push_back({std::to_string(table.size()), fixed(at.log_prior, 4), fixed(at.log_likelihood, 4),
                     fixed(at.log_prior + at.log_likelihood, 4), fixed(at.log_jacobian, 4)});
  }
  return lines_paragraph(result.lines) + lay_out(std::move(table));
}

}  // namespace warpfrog::cli
