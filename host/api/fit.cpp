#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "host/analysis/diagnose.hpp"
#include "host/api/state.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/services/tables.hpp"
#include "models/stan/syntax/source.hpp"

namespace warpfrog::api {
namespace {

Summary public_summary(const NamedSummary& element) {
  const engine::Summary& s = element.summary;
  return {element.name, s.mean,      s.sd,      s.q5,       s.q50,      s.q95,  s.hdi_low,
          s.hdi_high,   s.mcse_mean, s.mcse_sd, s.ess_bulk, s.ess_tail, s.rhat, s.rhat_nested};
}

// Finds the element of this name, or all the elements of a variable.
IndexRange find_elements(const Draws& run, std::string_view name) {
  std::string wanted(name);
  std::erase(wanted, ' ');
  const auto is_named = [&](const NamedSummary& x) {
    return x.name == wanted || variable_of(x.name) == wanted;
  };
  const auto first = std::ranges::find_if(run.summary, is_named);
  const auto past = std::find_if_not(first, run.summary.end(), is_named);
  if (first != past)
    return {static_cast<std::size_t>(first - run.summary.begin()), static_cast<std::size_t>(past - first)};
  std::vector<std::string_view> names;
  for (const engine::Variable& variable : run.variables) names.push_back(variable_of(variable.name));
  const bool has_variable = std::ranges::count(names, variable_of(wanted)) > 0;
  throw Error(fmt::format(
      "the fit has no {}{}", excerpt(name),
      has_variable ? ". The indexes in a name count from 1" : stan::suggestion(variable_of(wanted), names)));
}

std::size_t find_element(const Draws& run, std::string_view name) {
  const IndexRange found = find_elements(run, name);
  if (found.count == 1) return found.first;
  throw Error(fmt::format("{} has {} elements: name one, such as {}", excerpt(name), found.count,
                          run.summary[found.first].name));
}

}  // namespace

bool Fit::converged() const { return run_->fit.run.verdict.converged; }
const std::vector<std::string>& Fit::warnings() const { return run_->warnings; }
const std::vector<std::string>& Fit::notes() const { return run_->notes; }
std::size_t Fit::chains() const { return run_->fit.run.chains; }
std::size_t Fit::draws_per_chain() const { return run_->fit.run.draws; }
std::uint32_t Fit::seed() const { return run_->fit.seed; }
std::size_t Fit::divergences() const { return run_->fit.run.divergences; }
std::size_t Fit::max_depth_hits() const { return run_->fit.run.max_depth_hits; }
double Fit::e_bfmi() const { return run_->fit.run.e_bfmi; }
std::vector<Variable> Fit::variables() const { return public_variables(run_->fit.run.variables); }

std::vector<Summary> Fit::summary() const {
  std::vector<Summary> all;
  for (const NamedSummary& element : run_->fit.run.summary) all.push_back(public_summary(element));
  return all;
}

Summary Fit::summary(std::string_view element) const {
  return public_summary(run_->fit.run.summary[find_element(run_->fit.run, element)]);
}

std::vector<double> Fit::draws(std::string_view name) const {
  const IndexRange found = find_elements(run_->fit.run, name);
  return translated([&] { return run_->fit.run.values.columns(found.first, found.count).by_column(); });
}

Diagnosis Fit::diagnose(std::string_view element) const {
  const SampleResult& run = run_->fit.run;
  const std::vector<double> values = draws(run.summary[find_element(run, element)].name);
  if (values.empty() || !std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
    throw Error(fmt::format("{} has no draws, or some that are not finite", excerpt(element)));
  const DrawsView view =
      DrawsView::dense(values.data(), 1, run.chains, run.draws).in_ensembles_of(run.walkers);
  const DiagnoseJob defaults;
  Diagnosis result{autocorrelations(view, defaults.lags), {}, rank_histograms(view, defaults.bins)};
  const std::vector<double> ess = quantile_ess(view, ess_probabilities);
  for (std::size_t i = 0; i < ess.size(); ++i)
    result.quantile_ess.emplace_back(ess_probabilities.at(i), ess[i]);
  return result;
}

std::vector<double> Fit::sample_stat(std::string_view name) const {
  std::optional<std::vector<double>> found;
  std::vector<std::string> names;
  for_each_sample_stat(run_->fit.run.stats, [&](const char* own, const char*, const auto& values) {
    if (values.empty()) return;
    names.emplace_back(own);
    if (own == name) found.emplace(values.begin(), values.end());
  });
  if (found) return std::move(*found);
  throw Error(fmt::format("the fit has no statistic {}. It has {}", excerpt(name),
                          names.empty() ? "none" : listed(names)));
}

std::string Fit::table() const {
  return translated([&] {
    return summary_table(run_->fit, {}, std::nullopt, "Fit::summary gives all.") + '\n' +
           verdict_text(run_->fit.run, {.spelling = field_spelling});
  });
}

std::ostream& operator<<(std::ostream& stream, const Fit& fit) { return stream << fit.table(); }
std::ostream& operator<<(std::ostream& stream, const Loo& loo) { return stream << loo.table; }
std::ostream& operator<<(std::ostream& stream, const Comparison& comparison) {
  return stream << comparison.table;
}

}  // namespace warpfrog::api
