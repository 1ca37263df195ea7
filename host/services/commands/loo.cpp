// `loo` and `compare`: how well fits predict, by cross-validation.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/analysis/compare.hpp"
#include "host/analysis/fit_names.hpp"
#include "host/services/commands/commands.hpp"

namespace warpfrog {
namespace {

std::string percent(std::size_t count, std::size_t total) {
  return fixed(100.0 * static_cast<double>(count) / static_cast<double>(total), 1) + '%';
}

std::string origin_text(const LooResult& result) {
  std::vector<std::string> variables;
  for (const Observation& observation : result.observations) {
    if (std::ranges::count(variables, observation.variable) == 0) variables.push_back(observation.variable);
  }
  std::string text = fmt::format("{} of {}, and {}\n", counted(result.observations.size(), "observation"),
                                 listed(variables), shape_of(result.chains, result.draws));
  return text + lines_text(result.lines);
}

std::string estimates_table(const LooTotals& totals) {
  const auto row = [](const char* name, Estimate estimate) {
    return Cells{name, fixed(estimate.value, 1), fixed(estimate.se, 1)};
  };
  std::string table = lay_out({{"", "estimate", "se"},
                               row("elpd_loo", totals.elpd_loo),
                               row("p_loo", totals.p_loo),
                               row("elpd_waic", totals.elpd_waic),
                               row("p_waic", totals.p_waic)});
  if (std::isnan(totals.mcse)) return table;
  return fmt::format("{}The Monte Carlo error of elpd_loo is {}.\n", table, fixed(totals.mcse, 2));
}

std::string pareto_table(const LooResult& result) {
  const LooTotals& totals = result.totals;
  const auto row = [&](std::string range, std::size_t count, double ess) {
    return Cells{std::move(range), std::to_string(count), percent(count, result.pointwise.size()),
                 fixed(ess, 0)};
  };
  return lay_out(
      {{"Pareto k", "count", "share", "least ESS"},
       row(fmt::format("good: up to {:.2f}", totals.k_threshold), totals.k_counts[0], totals.least_good_ess),
       row("bad: up to 1", totals.k_counts[1], undefined),
       row("very bad: above 1", totals.k_counts[2], undefined)});
}

std::string observations_table(const LooResult& result, bool all_rows) {
  std::vector<std::size_t> order(result.pointwise.size());
  std::iota(order.begin(), order.end(), 0);
  if (!all_rows) {
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
      return std::fmax(result.pointwise[i].pareto_k, -HUGE_VAL);
    });
    order.resize(std::min(order.size(), std::clamp<std::size_t>(result.totals.k_above(), 3, 10)));
  }
  std::vector<Cells> table = {{all_rows ? "" : "highest k", "k", "elpd_loo", "p_loo", "value"}};
  const bool has_values = result.observations[0].values.size() == 1;
  if (!has_values) table[0].pop_back();
  if (!result.pit.empty()) table[0].emplace_back("pit");
  for (const std::size_t i : order) {
    const ObservationLoo& one = result.pointwise[i];
    const std::vector<double>& values = result.observations[i].values;
    Cells& row = table.emplace_back(Cells{result.observations[i].name, fixed(one.pareto_k, 2),
                                          fixed(one.elpd_loo, 2), fixed(one.p_loo, 2)});
    if (has_values) row.push_back(values.size() == 1 ? fmt::format("{:.6g}", values[0]) : "-");
    if (!result.pit.empty()) row.push_back(fixed(result.pit[i], 3));
  }
  if (result.totals.k_above() > order.size()) {
    table.push_back({fmt::format("  ... and {} more above the limit. {} shows every observation.",
                                 result.totals.k_above() - order.size(), option_name("all"))});
  }
  return lay_out(std::move(table));
}

std::string pit_table(const std::vector<double>& pit) {
  constexpr std::size_t bins = 10;
  std::vector<Cells> table = {{"LOO-PIT up to"}, {"share"}};
  std::vector<std::size_t> counts(bins);
  std::size_t total = 0;
  for (const double value : pit) {
    if (std::isnan(value)) continue;
    ++counts[std::min(static_cast<std::size_t>(value * bins), bins - 1)];
    ++total;
  }
  for (std::size_t bin = 0; bin < bins; ++bin) {
    table[0].push_back(fixed(static_cast<double>(bin + 1) / bins, 1));
    table[1].push_back(percent(counts[bin], total));
  }
  return lay_out(std::move(table)) +
         wrapped(fmt::format(
             "A calibrated model has 10% in each, give or take {:.1f}%. More at both ends means that its "
             "predictions are too narrow, more in the middle too wide, and a slope that they are biased.",
             2 * 30 / std::sqrt(static_cast<double>(total))));
}

void write_totals(JsonWriter& json, const LooTotals& totals) {
  json.statistic("elpd_loo", totals.elpd_loo.value);
  json.statistic("se", totals.elpd_loo.se);
  json.statistic("p_loo", totals.p_loo.value);
  json.statistic("se_p_loo", totals.p_loo.se);
  json.statistic("mcse", totals.mcse);
  json.statistic("k_threshold", totals.k_threshold);
  json.member("k_above", totals.k_above());
  json.statistic("elpd_waic", totals.elpd_waic.value);
  json.statistic("se_waic", totals.elpd_waic.se);
  json.statistic("p_waic", totals.p_waic.value);
  json.statistic("se_p_waic", totals.p_waic.se);
}

std::string conclusion(const Comparison& comparison) {
  const ComparedModel& best = comparison.models[0];
  std::vector<std::string> rivals;
  for (const ComparedModel& model : std::span(comparison.models).subspan(1)) {
    if (!model.is_clearly_worse()) rivals.push_back(model.name);
  }
  const std::string caveat = comparison.observations < 100
                                 ? " With fewer than 100 observations, se_diff tends to be too small."
                                 : "";
  if (rivals.empty()) {
    return fmt::format("{} predicts best, by more than twice se_diff.{}", excerpt(best.name), caveat);
  }
  return fmt::format(
      "{} is not clearly better than {}: that takes a difference above 4, and above twice se_diff.",
      excerpt(best.name), listed(rivals));
}

void write_result(JsonWriter& json, const LooResult& result) {
  json.member("chains", result.chains);
  json.member("draws", result.draws);
  json.member("observations", result.observations.size());
  write_lines(json, result.lines);
  write_totals(json, result.totals);
  json.member("warnings", result.warnings);
  json.object("pointwise", [&] {
    json.write("name");
    json.array(result.observations, [&](const Observation& observation) { json.write(observation.name); });
    const auto write_column = [&](std::string_view key, double ObservationLoo::*member) {
      json.statistics(key, column_of(result.pointwise, member));
    };
    write_column("elpd_loo", &ObservationLoo::elpd_loo);
    write_column("pareto_k", &ObservationLoo::pareto_k);
    write_column("p_loo", &ObservationLoo::p_loo);
    write_column("mcse", &ObservationLoo::mcse);
    write_column("ess", &ObservationLoo::ess);
    write_column("r_eff", &ObservationLoo::r_eff);
    write_column("elpd_waic", &ObservationLoo::elpd_waic);
    write_column("p_waic", &ObservationLoo::p_waic);
    if (!result.pit.empty()) json.statistics("pit", result.pit);
  });
}

void write_result(JsonWriter& json, const Comparison& comparison, const CompareJob& job) {
  json.member("criterion", job.criterion);
  json.member("weights", job.weights);
  json.member("observations", comparison.observations);
  json.member("warnings", comparison.warnings);
  std::size_t rank = 0;
  json.objects("models", comparison.models, [&](const ComparedModel& model) {
    json.member("name", model.name);
    json.member("rank", ++rank);
    json.statistic("elpd_diff", model.difference.value);
    json.statistic("se_diff", model.difference.se);
    json.statistic("weight", model.weight);
    write_totals(json, model.totals);
  });
}

// Messages name each fit by its label, or else by its file.
Comparison compare_labelled(const CompareJob& job, const std::vector<std::string>& labels) {
  if (labels.empty()) return compare_fits(job);
  CompareJob named = job;
  const std::vector<std::string> names = fit_names(job.fits, labels);
  named.fits.assign(names.begin(), names.end());
  return compare_results(named, names, [&](std::size_t i) {
    try {
      return cross_validate({.files = {job.fits[i]}, .names = job.names, .device = job.device});
    } catch (const UserError& error) {
      throw UserError(fmt::format("{}: {}", names[i], error.what()));
    }
  });
}

}  // namespace

std::string loo_table(const LooResult& result, const View& view) {
  std::string text = fmt::format("{}\n{}\n{}\n{}\n", origin_text(result), estimates_table(result.totals),
                                 pareto_table(result), observations_table(result, view.all_rows));
  if (!result.pit.empty()) text += pit_table(result.pit) + '\n';
  const bool is_reliable = result.totals.k_above() == 0 && !result.has_failed_verdict;
  text += is_reliable ? "Every Pareto k is good: elpd_loo is reliable.\n" : "NOT RELIABLE:\n";
  return text + bullets(result.warnings, view);
}

std::string comparison_table(const Comparison& comparison, const CompareJob& job, const View& view) {
  const bool by_waic = job.criterion == "waic";
  std::vector<Cells> table = {
      {"", "rank", "elpd_" + job.criterion, "se", "p_" + job.criterion, "elpd_diff", "se_diff", "weight"}};
  for (const ComparedModel& model : comparison.models) {
    const Estimate elpd = by_waic ? model.totals.elpd_waic : model.totals.elpd_loo;
    table.push_back({model.name, std::to_string(table.size()), fixed(elpd.value, 1), fixed(elpd.se, 1),
                     fixed((by_waic ? model.totals.p_waic : model.totals.p_loo).value, 1),
                     fixed(model.difference.value, 1), fixed(model.difference.se, 1),
                     fixed(model.weight, 3)});
  }
  return fmt::format("{}, with {} weights\n\n{}\n{}{}", counted(comparison.observations, "observation"),
                     job.weights, lay_out(std::move(table)), wrapped(conclusion(comparison)),
                     bullets(comparison.warnings, view));
}

void define_loo(Request& request) {
  auto& job = request.hold<LooJob>();
  request.summary = "Estimate how well a fit predicts, by PSIS-LOO and WAIC";
  request.examples = R"(Examples:
  warpfrog loo regression.nc --pit
  warpfrog loo output_1.csv output_2.csv output_3.csv output_4.csv --json)";
  request.add({fits_option(job.files),
               observed_option(job.names.observed),
               log_lik_option(job.names.log_lik),
               {"pit", &job.pit, "", "Also check the predictions' calibration, by LOO-PIT"},
               all_option(request.view, "Print every observation"),
               device_option(job.device)});
  request.work = [&](const Listener&) {
    const LooResult result = cross_validate(job);
    return request.reply([&](JsonWriter& json) { write_result(json, result); },
                         [&] { return loo_table(result, request.view); }, result.warnings);
  };
}

void define_compare(Request& request) {
  auto& job = request.hold<CompareJob>();
  auto& labels = request.hold<std::vector<std::string>>();
  request.summary = "Rank and weigh fits to the same observations";
  request.examples = R"(Examples:
  warpfrog compare linear.nc quadratic.nc
  warpfrog compare linear.nc cmdstan_folder --criterion waic --weights pseudo-bma+)";
  request.add(
      {fits_option(job.fits, "Each a fit, an ArviZ file, a CSV of draws, or a folder of CmdStan CSV files"),
       labels_option(labels),
       {"criterion", &job.criterion, "loo|waic", "What to compare by (loo)"},
       {"weights", &job.weights, "METHOD",
        "stacking, pseudo-bma, or pseudo-bma+ with a bootstrap (stacking)"},
       observed_option(job.names.observed),
       log_lik_option(job.names.log_lik),
       ignore_names_option(job.ignore_names),
       device_option(job.device)});
  request.work = [&](const Listener&) {
    const Comparison result = compare_labelled(job, labels);
    return request.reply([&](JsonWriter& json) { write_result(json, result, job); },
                         [&] { return comparison_table(result, job, request.view); }, result.warnings);
  };
}

}  // namespace warpfrog
