#include <fmt/core.h>

#include <algorithm>

#include "host/analysis/compare.hpp"
#include "host/analysis/drawn_model.hpp"
#include "host/api/state.hpp"
#include "host/services/tables.hpp"

namespace warpfrog::api {
namespace {

Estimate public_estimate(const engine::Estimate& estimate) { return {estimate.value, estimate.se}; }

}  // namespace

std::optional<double> Fit::Run::density_of_first_draw() const {
  if (!source->function || fit.run.draws == 0) return std::nullopt;
  try {
    return model->interpret_log_density(fit.run.positions.row(0));
  } catch (const DomainError&) {
    return std::nullopt;
  }
}

std::unique_ptr<Pointwise> Fit::Run::log_likelihood(const std::string& device) const {
  if (fit.run.draws == 0) throw UserError("the run was stopped before its first draw");
  if (density_of_first_draw() != first_density)
    throw UserError("the model's function must do the same in every call, and has changed since this fit");
  const DrawTable& points = fit.run.positions;
  const auto drawn = std::make_shared<DrawnModel>(
      source->function
          ? std::make_unique<const stan::TaggedModel>(*model, source->data())
          : std::make_unique<const stan::TaggedModel>(model->program(), source->data(), fit.seed),
      std::vector<std::string>());
  drawn->points = points;
  drawn->walkers = fit.run.walkers;
  drawn->device = device;
  drawn->seed = fit.seed;
  return drawn->log_likelihood();
}

LooResult Fit::Run::cross_validate(const std::string& device) const {
  if (!source) return engine::cross_validate({.files = {unchanged_file()}, .device = device});
  return cross_validate_draws({log_likelihood(device), nullptr, fit.run.walkers, !fit.run.verdict.converged},
                              device);
}

Loo Fit::loo(const std::string& device) const {
  const LooResult result = translated([&] { return run_->cross_validate(device); });
  const LooTotals& totals = result.totals;
  std::vector<std::string> names;
  for (const Observation& observation : result.observations) names.push_back(observation.name);
  return {public_estimate(totals.elpd_loo),
          public_estimate(totals.p_loo),
          public_estimate(totals.elpd_waic),
          public_estimate(totals.p_waic),
          totals.mcse,
          totals.k_threshold,
          totals.k_above(),
          std::move(names),
          column_of(result.pointwise, &ObservationLoo::elpd_loo),
          column_of(result.pointwise, &ObservationLoo::pareto_k),
          spelt_as_fields(result.warnings),
          spelt(loo_table(result, {.spelling = field_spelling}), field_spelling)};
}

Comparison compare(const std::vector<std::pair<std::string, Fit>>& fits, const CompareOptions& options) {
  CompareJob job{
      .criterion = options.criterion, .weights = options.weights, .ignore_names = options.ignore_names};
  std::vector<std::string> names;
  for (const auto& [name, fit] : fits) {
    if (std::ranges::count(names, name) > 0) throw Error(fmt::format("two fits are named {}", name));
    names.push_back(name);
    job.fits.emplace_back(name);
  }
  const engine::Comparison result = translated([&] {
    return compare_results(job, names, [&](std::size_t i) {
      return Bridge::run(fits[i].second).cross_validate(options.device);
    });
  });
  Comparison comparison{
      {}, spelt_as_fields(result.warnings), comparison_table(result, job, {.spelling = field_spelling})};
  for (const ComparedModel& model : result.models) {
    const engine::Estimate& elpd =
        options.criterion == "waic" ? model.totals.elpd_waic : model.totals.elpd_loo;
    comparison.models.push_back(
        {model.name, public_estimate(elpd), public_estimate(model.difference), model.weight});
  }
  return comparison;
}

}  // namespace warpfrog::api
