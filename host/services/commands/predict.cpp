// `prior`, `predict` and `check`: the commands that draw outcomes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/analysis/checks.hpp"
#include "host/analysis/prior.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t most_predictions = 20, most_surprises = 5;

std::string all_rows_hint() { return option_name("all") + " shows all."; }

std::string percent(double share) { return fmt::format("{:g}%", 100 * share); }

// Heavy tails make the sd far wider than the bulk.
double scale_of(const Interval& x) { return x.high > x.low ? std::fmin(x.sd, x.high - x.low) : x.sd; }

std::string written(const std::filesystem::path& output) {
  return output.empty() || is_in_memory(output) ? "" : fmt::format("\nWrote {}.\n", output.string());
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
    table.push_back({fmt::format("  ... and {} more. {}", p.elements.size() - shown, all_rows_hint())});
  return lines_text(p.lines, "\n") + lay_out(std::move(table));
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

std::string prior_tables(const PriorResult& result, const PriorJob& job, const View& view) {
  const SampleResult& run = result.fit.run;
  std::string text = result.fit.has_verdict
                         ? shape_of(run.chains, run.draws) + " from the prior, by NUTS"
                         : fmt::format("{} from the prior", counted(run.draws, "independent draw"));
  text += fmt::format(", with seed {}\n\n{}", result.fit.seed,
                      summary_table(result.fit, view, std::nullopt, all_rows_hint()));
  if (result.fit.has_verdict) text += '\n' + verdict_text(run, view);
  if (!result.predictions.elements.empty())
    text += '\n' + predictions_table(result.predictions, view.all_rows);
  return text + written(job.output);
}

std::string predict_tables(const PredictResult& result, const PredictJob& job, const View& view) {
  std::string text = fmt::format("{} of the posterior\n", counted(result.draws, "draw"));
  for (std::size_t k = 0; job.fits.size() > 1 && k < job.fits.size(); ++k) {
    text += fmt::format("  {:.3f} from {}\n", result.weights[k], printable(job.fits[k].string()));
  }
  text += '\n' + (result.generated ? summary_table(*result.generated, view, std::nullopt, all_rows_hint())
                                   : predictions_table(result.predictions, view.all_rows));
  return text + written(job.output);
}

std::string check_tables(const CheckResult& result, const View& view) {
  std::string text = fmt::format("{} of the {} data\n\n{}", counted(result.draws, "replicate"),
                                 result.is_held_out ? "held-out" : "fitted", lines_text(result.lines, "\n"));
  for (const VariableCheck& check : result.variables) {
    text += fmt::format("{}\n{}\n{}\n", statistics_table(check, result.mass),
                        surprises_table(check, view.all_rows), errors_text(check, result.mass));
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

void write_interval(JsonWriter& json, const Interval& interval) {
  json.statistic("mean", interval.mean);
  json.statistic("sd", interval.sd);
  json.statistic("low", interval.low);
  json.statistic("median", interval.median);
  json.statistic("high", interval.high);
}

void write_predictions(JsonWriter& json, const Predictions& p) {
  if (p.elements.empty()) return;
  write_lines(json, p.lines);
  json.member("interval", p.mass);
  json.object("predictions", [&] {
    for (std::size_t k = 0; k < p.elements.size(); ++k) {
      json.object(p.elements[k].name, [&] {
        json.statistic("observed", p.elements[k].values[0]);
        write_interval(json, p.outcomes[k]);
        json.member("failed", p.outcomes[k].failed);
        if (!p.means.empty()) json.object("expected", [&] { write_interval(json, p.means[k]); });
      });
    }
  });
}

void write_check(JsonWriter& json, const VariableCheck& check) {
  json.object("statistics", [&] {
    for (const StatisticCheck& statistic : check.statistics) {
      json.object(statistic.name, [&] {
        json.statistic("observed", statistic.observed);
        write_interval(json, statistic.replicated);
        json.statistic("p_value", statistic.p_value);
      });
    }
  });
  json.statistic("mse", check.mse);
  json.object("r_squared", [&] { write_interval(json, check.r_squared); });
  json.object("pointwise", [&] {
    json.write("name");
    json.array(check.elements, [&](const Observation& element) { json.write(element.name); });
    json.statistics("prediction", check.predictions);
    json.statistics("p_value", check.p_values);
  });
}

void write_result(JsonWriter& json, const PriorResult& result) {
  const Fit& fit = result.fit;
  json.member("method", fit.has_verdict ? "nuts" : "ancestral");
  json.member("seed", fit.seed);
  json.member("chains", fit.run.chains);
  json.member("draws", fit.run.draws);
  json.member("converged", !fit.has_verdict || fit.run.verdict.converged);
  json.member("warnings", fit.run.verdict.warnings);
  write_summary(json, fit);
  write_predictions(json, result.predictions);
}

void write_result(JsonWriter& json, const PredictResult& result) {
  json.member("draws", result.draws);
  json.member("weights", result.weights);
  if (result.generated) write_summary(json, *result.generated);
  write_predictions(json, result.predictions);
}

void write_result(JsonWriter& json, const CheckResult& result) {
  json.member("draws", result.draws);
  json.member("held_out", result.is_held_out);
  json.member("interval", result.mass);
  write_lines(json, result.lines);
  json.object("variables", [&] {
    for (const VariableCheck& check : result.variables)
      json.object(check.name, [&] { write_check(json, check); });
  });
  json.object("log_score", [&] {
    json.statistic("total", result.log_score.total);
    json.statistic("se", result.log_score.se);
    json.member("pointwise", result.log_score.pointwise);
  });
}

template <class Job>
void add_predictive_options(Request& request, Job& job, const std::string& default_seed) {
  request.add({{"seed", &job.options.seed, "N", fmt::format("The seed ({})", default_seed)}});
  if constexpr (requires { job.output; })
    request.add({{"output", &job.output, "FILE.nc", "Where to write the draws (nowhere)"}});
  request.add({observed_option(job.options.observed),
               {"interval", &job.mass, "X", fmt::format("The mass of the central intervals ({})", job.mass)},
               all_option(request.view),
               device_option(job.options.device)});
}

}  // namespace

void define_prior(Request& request) {
  auto& job = request.hold<PriorJob>();
  request.summary = "Draw parameters and data from a model's prior";
  request.examples = R"(Examples:
  warpfrog prior coin.stan --data coin.json
  warpfrog prior hierarchical.nc --draws 10000 -o prior.nc)";
  request.add(model_options(job.model, "The Stan program, or a fit"));
  request.add({{"draws", &job.draws, "N",
                fmt::format("Independent draws, or the ESS where NUTS is needed ({})", job.draws)}});
  add_predictive_options(request, job, "random, or the fit's");
  request.work = [&](const Listener& listener) {
    const PriorResult result = summarize_prior(job, listener.note);
    const Verdict& verdict = result.fit.run.verdict;
    Outcome outcome =
        request.reply([&](JsonWriter& json) { write_result(json, result); },
                      [&] { return prior_tables(result, job, request.view); }, verdict.warnings);
    outcome.converged = !result.fit.has_verdict || verdict.converged;
    return outcome;
  };
}

void define_predict(Request& request) {
  auto& job = request.hold<PredictJob>();
  request.summary = "Draw outcomes from a fit, for its own data or new data";
  request.examples = R"(Examples:
  warpfrog predict regression.nc
  warpfrog predict regression.nc --data new.json --interval 0.95 -o predictions.nc
  warpfrog predict linear.nc quadratic.nc --weights 0.3,0.7
  warpfrog predict regression.nc --program more_quantities.stan)";
  request.add({fits_option(job.fits, "A fit, or several to average"),
               {"weights", &job.weights, "X,...", "One for each fit (by stacking)"}});
  request.add(data_options(job.changes.data));
  request.add({{"generate", &job.generate, "", "Run generated quantities in place of drawing outcomes"}});
  request.add(program_options("program", job.changes, "Run those of a program with the same parameters"));
  add_predictive_options(request, job, "the fit's");
  request.work = [&](const Listener& listener) {
    const PredictResult result = predict(job, listener.note);
    return request.reply([&](JsonWriter& json) { write_result(json, result); },
                         [&] { return predict_tables(result, job, request.view); });
  };
}

void define_check(Request& request) {
  auto& job = request.hold<CheckJob>();
  request.summary = "Compare a fit's predictions with its data, or with held-out data";
  request.examples = R"(Examples:
  warpfrog check regression.nc
  warpfrog check regression.nc --data held_out.json --json)";
  request.add({{"fit", &job.fit, "FILE", "The fit", {}, Option::Use::positional}});
  request.add(data_options(job.data));
  add_predictive_options(request, job, "the fit's");
  request.work = [&](const Listener& listener) {
    const CheckResult result = check_fit(job, listener.note);
    return request.reply([&](JsonWriter& json) { write_result(json, result); },
                         [&] { return check_tables(result, request.view); });
  };
}

}  // namespace warpfrog
