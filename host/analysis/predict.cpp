#include "host/analysis/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "host/analysis/compare.hpp"
#include "host/analysis/open_fit.hpp"
#include "host/analysis/results_file.hpp"
#include "host/formats/netcdf/netcdf_name.hpp"
#include "host/formats/output_files.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;
using Models = std::vector<std::shared_ptr<DrawnModel>>;
using Sources = std::vector<std::unique_ptr<Pointwise>>;

// The draws of several sources, as one chain.
class Pooled final : public Pointwise {
 public:
  explicit Pooled(Sources parts) : parts_(std::move(parts)) {
    observations = parts_[0]->observations;
    chains = 1;
    for (const auto& part : parts_) {
      if (!std::ranges::equal(observations, part->observations, {}, &Observation::name, &Observation::name)) {
        throw UserError("the fits predict different observations, so they cannot be averaged");
      }
      draws += part->chains * part->draws;
    }
  }

  void compute(std::size_t first, std::size_t count, std::span<double> block) override {
    std::vector<double> own;
    std::size_t offset = 0;
    for (const auto& part : parts_) {
      const std::size_t rows = part->chains * part->draws;
      own.resize(count * rows);
      part->compute(first, count, own);
      for (std::size_t k = 0; k < count; ++k) std::copy_n(&own[k * rows], rows, &block[k * draws + offset]);
      offset += rows;
    }
  }

 private:
  Sources parts_;
};

std::unique_ptr<Pointwise> pool(const Models& models, std::unique_ptr<Pointwise> (DrawnModel::*source)()) {
  Sources parts;
  for (const auto& model : models) {
    parts.push_back((*model.*source)());
    if (!parts.back()) return nullptr;
  }
  return parts.size() == 1 ? std::move(parts[0]) : std::make_unique<Pooled>(std::move(parts));
}

std::vector<double> weights_of(const PredictJob& job, const Notify& notify) {
  std::vector<double> weights = job.weights;
  if (weights.empty() && job.fits.size() == 1) return {1};
  if (weights.empty()) {
    const Comparison comparison =
        compare_fits({.fits = job.fits, .names = {job.options.observed}, .device = job.options.device});
    std::ranges::for_each(comparison.warnings, notify);
    weights.resize(job.fits.size());
    for (const ComparedModel& model : comparison.models) weights[model.input] = model.weight;
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (weights.size() != job.fits.size() || std::ranges::min(weights) < 0 ||
      !(total > 0 && std::isfinite(total))) {
    throw UserError(fmt::format("{} needs {}, one for each fit, at least 0 and not all 0",
                                option_name("weights"), counted(job.fits.size(), "number")));
  }
  for (double& weight : weights) weight /= total;
  return weights;
}

// Evenly spaced rows of a table, as one chain.
class EvenRows final : public DrawSource {
 public:
  EvenRows(DrawTable all, std::size_t count) : all_(std::move(all)), count_(count) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    for (std::size_t i = 0; i < box.draws.count; ++i) {
      const std::size_t row = (box.draws.first + i) * all_.rows() / count_;
      all_.part({box.columns, {row / all_.draws(), 1}, {row % all_.draws(), 1}})
          .read(out + i * strides.draw, strides);
    }
  }

 private:
  DrawTable all_;
  std::size_t count_;
};

// Takes evenly spaced draws of each fit, in proportion to its weight and never one twice.
void share_draws(Models& models, std::span<const double> weights) {
  double total = HUGE_VAL;
  for (std::size_t k = 0; k < models.size(); ++k) {
    total = std::min(total, static_cast<double>(models[k]->points.rows()) / weights[k]);
  }
  for (std::size_t k = 0; k < models.size(); ++k) {
    DrawTable all = models[k]->points;
    if (all.size() <= all.block()) all = all.held();
    const auto count = static_cast<std::size_t>(std::lround(total * weights[k]));
    models[k]->points = {
        std::make_shared<EvenRows>(all, count), {{0, all.width()}, {0, 1}, {0, count}}, all.block()};
    // Fits made with one seed would otherwise share their noise.
    models[k]->seed += static_cast<std::uint32_t>(k);
  }
  std::erase_if(models, [](const auto& model) { return model->points.draws() == 0; });
}

Fit generate(const DrawnModel& drawn, const UnknownVariables& unknown, const fs::path& output,
             const Notify& notify) {
  std::vector<Variable> quantities = drawn.model().output_variables();
  std::erase_if(quantities, [](const Variable& v) { return v.role != Variable::Role::generated_quantity; });
  if (quantities.empty()) throw UserError("the program has no generated quantities");
  std::vector<std::string> left_out;
  std::set<std::string> lacking;
  std::erase_if(quantities, [&](const Variable& quantity) {
    const auto found = unknown.find(quantity.name.substr(0, quantity.name.find('.')));
    if (found == unknown.end()) return false;
    left_out.push_back(quantity.name);
    lacking.insert(found->second);
    return true;
  });
  if (!left_out.empty()) {
    const std::string cause =
        fmt::format("the new data lacks {}, so {} cannot be computed",
                    listed(std::vector(lacking.begin(), lacking.end())), listed(left_out));
    if (quantities.empty()) throw UserError(cause);
    notify(cause);
  }
  return {SampleResult{drawn.outputs(quantities, output)}, drawn.labels};
}

}  // namespace

Predictions summarize_predictions(Pointwise& draws, Pointwise* means, double mass, const Notify& notify) {
  Predictions result{draws.observations, draws.lines, mass, intervals_of(draws, mass)};
  if (means != nullptr) result.means = intervals_of(*means, mass);
  // The formula of a mean gives a number for invalid parameters too.
  for (std::size_t k = 0; k < result.means.size(); ++k) {
    const std::size_t failed = result.outcomes[k].failed;
    if (has_lost_too_many(failed, draws.chains * draws.draws)) result.means[k] = {.failed = failed};
  }
  const auto worst = std::ranges::max_element(result.outcomes, {}, &Interval::failed);
  if (worst->failed > 0) {
    notify(fmt::format(
        "{} of the {} draws of {} failed, and an outcome that loses over 1% has no summary. A draw fails "
        "where a distribution's parameters are not valid, where a count overflows, and where a mass function "
        "of your own does not add up to 1 by 10,000",
        worst->failed, draws.chains * draws.draws, result.elements[worst - result.outcomes.begin()].name));
  }
  return result;
}

PredictResult predict(const PredictJob& job, const Notify& notify) {
  check_interval_mass(job.mass);
  const bool generates = job.generate || !job.changes.program.empty();
  if (generates && job.fits.size() > 1) throw UserError("generated quantities come from one fit at a time");
  std::optional<OutputFiles> output;
  if (!job.output.empty())
    output.emplace("the predictions", std::vector{job.output}, input_files(job.changes, job.fits));
  require_netcdf_name(job.output);
  PredictResult result{.weights = weights_of(job, notify)};
  Models models;
  std::set<std::string> noted;
  const Notify once = [&](const std::string& note) {
    if (noted.insert(note).second) notify(note);
  };
  UnknownVariables unknown;
  for (const fs::path& fit : job.fits) {
    ChangedModel opened = open_fit_for(generates ? stan::Wanted::generated_quantities : stan::Wanted::draws,
                                       fit, job.options, job.changes, once);
    models.push_back(std::move(opened.drawn));
    unknown.merge(opened.unknown);
  }
  if (models.size() > 1) share_draws(models, result.weights);
  for (const auto& model : models) result.draws += model->points.rows();

  std::unique_ptr<Pointwise> draws, means;
  if (generates) {
    result.generated = generate(*models[0], unknown, job.output, notify);
  } else {
    draws = pool(models, &DrawnModel::predictive_draws);
    means = pool(models, &DrawnModel::predictive_means);
    // An outcome that was computed from a stand-in has not been observed.
    for (Observation& element : draws->observations) {
      if (unknown.contains(element.variable)) element.values.assign(element.values.size(), undefined);
    }
    result.predictions = summarize_predictions(*draws, means.get(), job.mass, notify);
  }
  if (!output) return result;
  output->write([&](std::size_t, const fs::path& path) {
    ArvizGroups file = start_results_file(path, *models[0], draws.get());
    if (generates) file.add("posterior", result.generated->run, models[0]->labels);
    if (draws) file.add("posterior_predictive", *draws);
    if (means) file.add("predictive_mean", *means);
    file.close();
  });
  return result;
}

}  // namespace warpfrog
