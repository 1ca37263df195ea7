#include "host/analysis/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/weights.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

auto weighting_named(const std::string& name) {
  if (name == "stacking") return stacking_weights;
  if (name == "pseudo-bma") return pseudo_bma_weights;
  if (name == "pseudo-bma+") return bootstrapped_pseudo_bma_weights;
  throw UserError(fmt::format("unknown weights {}: use stacking, pseudo-bma or pseudo-bma+", excerpt(name)));
}

auto criterion_named(const std::string& name) {
  if (name == "loo") return &ObservationLoo::elpd_loo;
  if (name == "waic") return &ObservationLoo::elpd_waic;
  throw UserError(fmt::format("unknown criterion {}: use loo or waic", excerpt(name)));
}

bool has_values(const LooResult& result) {
  return std::ranges::none_of(result.observations, [](const Observation& one) { return one.values.empty(); });
}

// Describes how the two fits' observations differ, or returns nothing if they may be the same.
std::string difference_between(const LooResult& first, const LooResult& second, bool ignore_names) {
  if (first.observations.size() != second.observations.size()) {
    return fmt::format("one has {} and the other {}", counted(first.observations.size(), "observation"),
                       second.observations.size());
  }
  if (!has_values(first) || !has_values(second)) return {};
  for (std::size_t i = 0; i < first.observations.size(); ++i) {
    const Observation& a = first.observations[i];
    const Observation& b = second.observations[i];
    if (a.values.size() != b.values.size())
      return fmt::format("one has {} where the other has {}", a.name, b.name);
    if (std::abs(a.unsure_jacobian - b.unsure_jacobian) > 1e-9 * std::abs(a.unsure_jacobian))
      return "their outcomes are transformed differently, and a log_lik may lack the Jacobian of that";
    // Files of other tools may hold single precision.
    const auto is_same = [](double x, double y) {
      return x == y || static_cast<float>(x) == y || x == static_cast<float>(y) ||
             (std::isnan(x) && std::isnan(y));
    };
    if (const auto at = std::ranges::mismatch(a.values, b.values, is_same); at.in1 != a.values.end()) {
      return fmt::format("{} is {} in one, and {} is {} in the other", a.name, *at.in1, b.name, *at.in2);
    }
  }
  for (std::size_t i = 0; i < first.observations.size() && !ignore_names; ++i) {
    const Observation& a = first.observations[i];
    const Observation& b = second.observations[i];
    if (a.variable == b.variable && a.index == b.index) continue;
    return fmt::format(
        "one has {} where the other has {}. Their values agree, so if they are the same data, add {}", a.name,
        b.name, option_name("ignore_names"));
  }
  return {};
}

void add_warnings(const LooResult& result, const ComparedModel& model, bool by_waic,
                  std::vector<std::string>& warnings) {
  if (result.has_failed_verdict) warnings.push_back(fmt::format("{} has not converged.", model.name));
  if (!by_waic && result.totals.k_above() > 0) {
    warnings.push_back(fmt::format(
        "{} has a high Pareto k for {}, so its elpd is probably too high. `warpfrog loo` names them.",
        model.name, counted(result.totals.k_above(), "observation")));
  }
  if (by_waic && result.totals.p_waic_above > 0) {
    warnings.push_back(fmt::format("{} has p_waic above {} for {}, so prefer LOO.", model.name, p_waic_limit,
                                   counted(result.totals.p_waic_above, "observation")));
  }
}

// A density stands for the probability of an integer only where it is nearly flat from one to the next. At
// the edge of the support it overstates that probability by half its own value, which this keeps under 5%.
constexpr double highest_density_on_integers = 0.1;

void check_densities_on_integers(const LooResult& counts, const LooResult& reals, const fs::path& counts_fit,
                                 const fs::path& reals_fit, std::vector<std::string>& warnings) {
  if (!has_values(reals)) return;
  for (std::size_t i = 0; i < reals.observations.size(); ++i) {
    if (!counts.observations[i].is_integer || reals.observations[i].is_integer) continue;
    const double density = std::exp(reals.pointwise[i].elpd_loo);
    if (density <= highest_density_on_integers) continue;
    // Other tools often store counts as reals, so only a program shows that a score is a density.
    if (reals.lines.empty()) {
      return warnings.push_back(
          fmt::format("{} holds reals, so make sure that it scores them as integers.", reals_fit.string()));
    }
    throw UserError(fmt::format(
        "{} gives {} a probability, and {} gives it a density of {:.2g}, which is too high to stand for one. "
        "Let the second model round its outcome to integers",
        counts_fit.string(), reals.observations[i].name, reals_fit.string(), density));
  }
}

// Adds the fit's name to an error message that lacks it.
LooResult cross_validate_one(const CompareJob& job, const fs::path& fit) {
  try {
    return cross_validate({.files = {fit}, .names = job.names, .device = job.device});
  } catch (const UserError& error) {
    if (std::string_view(error.what()).find(fit.string()) != std::string_view::npos) throw;
    throw UserError(fmt::format("{}: {}", fit.string(), error.what()));
  }
}

}  // namespace

// The thresholds are those of Sivula, Magnusson, Matamoros and Vehtari (2020). A difference under 4 is small
// whatever its standard error, which is then not reliable either.
bool ComparedModel::is_clearly_worse() const { return -difference.value > std::fmax(4, 2 * difference.se); }

std::vector<std::string> model_names(const std::vector<fs::path>& fits) {
  const auto stem_of = [](const fs::path& path) {
    return (path.has_filename() ? path : path.parent_path()).stem();
  };
  std::vector<std::string> names;
  for (const fs::path& fit : fits) {
    if (std::ranges::count(fits, fit) > 1) throw UserError(fmt::format("{} is given twice", fit.string()));
    names.push_back(
        printable((std::ranges::count(fits, stem_of(fit), stem_of) > 1 ? fit : stem_of(fit)).string()));
  }
  return names;
}

Comparison compare_fits(const CompareJob& job) {
  return compare_results(job, model_names(job.fits),
                         [&](std::size_t i) { return cross_validate_one(job, job.fits[i]); });
}

Comparison compare_results(const CompareJob& job, const std::vector<std::string>& names,
                           const std::function<LooResult(std::size_t)>& result_of) {
  const auto weigh = weighting_named(job.weights);
  const auto criterion = criterion_named(job.criterion);
  if (job.fits.size() < 2) throw UserError("a comparison needs at least two fits");
  Comparison comparison;
  std::vector<LooResult> results;
  PointwiseScores scores;
  std::vector<double> totals;
  for (const fs::path& fit : job.fits) {
    LooResult result = result_of(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const std::string difference = difference_between(results[i], result, job.ignore_names);
      if (!difference.empty()) {
        throw UserError(fmt::format("{} and {} were fitted to different observations: {}",
                                    job.fits[i].string(), fit.string(), difference));
      }
      check_densities_on_integers(results[i], result, job.fits[i], fit, comparison.warnings);
      check_densities_on_integers(result, results[i], fit, job.fits[i], comparison.warnings);
    }
    totals.push_back(total_of(scores.emplace_back(column_of(result.pointwise, criterion))).value);
    results.push_back(std::move(result));
  }

  std::vector<std::size_t> ranking(results.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, std::greater(), [&](std::size_t i) { return totals[i]; });
  const std::vector<double> weights = weigh(scores);
  comparison.observations = scores[0].size();
  for (const std::size_t i : ranking) {
    std::vector<double> differences(comparison.observations);
    std::ranges::transform(scores[i], scores[ranking[0]], differences.begin(), std::minus());
    comparison.models.push_back({i, names[i], results[i].totals, total_of(differences), weights[i]});
    add_warnings(results[i], comparison.models.back(), job.criterion == "waic", comparison.warnings);
  }
  if (!std::ranges::all_of(results, has_values)) {
    comparison.warnings.emplace_back(
        "Not every file holds its observed values, so make sure that the data and their order are the same.");
  }
  return comparison;
}

}  // namespace warpfrog
