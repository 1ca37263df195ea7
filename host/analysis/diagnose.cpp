#include "host/analysis/diagnose.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "host/files/text_file.hpp"
#include "models/error.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t growth_steps = 8;

void check_options(const DiagnoseJob& job) {
  constexpr std::array<std::string_view, 6> parts = {"autocorrelation", "ess-quantile", "ess-growth",
                                                     "ranks",           "kde",          "energy"};
  for (const std::string& part : job.show) {
    if (std::ranges::count(parts, part) > 0) continue;
    throw UserError(fmt::format(
        "--show {} is not autocorrelation, ess-quantile, ess-growth, ranks, kde or energy", excerpt(part)));
  }
  if (job.bins < 2 || job.bins > 1000) throw UserError("--bins must be from 2 to 1000");
  if (job.points < 2 || job.points > 10000) throw UserError("--points must be from 2 to 10000");
}

bool shows(const DiagnoseJob& job, std::string_view part) {
  return job.show.empty() || std::ranges::count(job.show, part) > 0;
}

struct Element {
  std::string name;
  std::string label;
  DrawsView view;
  double ess;
};

std::vector<Element> chosen_elements(const Fit& fit, const DiagnoseJob& job,
                                     std::vector<std::string>& not_finite) {
  const SampleResult& run = fit.run;
  const std::size_t size = run.chains * run.draws;
  std::vector<Element> elements;
  const double* values = run.values.data();
  for (const Variable& variable : run.variables) {
    for (std::size_t i = 0, count = element_count(variable.dims); i < count; ++i, values += size) {
      if (job.only.empty() && variable.role != Variable::Role::parameter) continue;
      const std::vector<int> indexes = indexes_at(i, variable.dims);
      const std::string name = element_name(variable.name, indexes);
      if (!std::all_of(values, values + size, [](double x) { return std::isfinite(x); })) {
        not_finite.push_back(name);
        continue;
      }
      elements.push_back({name, element_name(variable.name, indexes, labels_of(fit.labels, variable.name)),
                          DrawsView::dense(values, 1, run.chains, run.draws).in_ensembles_of(run.walkers)});
    }
  }
  return elements;
}

void keep_worst(std::vector<Element>& elements, std::size_t count) {
  tbb::parallel_for(std::size_t{0}, elements.size(), [&](std::size_t i) {
    const Summary summary = summarize(elements[i].view)[0];
    elements[i].ess = std::fmin(std::fmin(summary.ess_bulk, summary.ess_tail), HUGE_VAL);
  });
  std::ranges::stable_sort(elements, {}, &Element::ess);
  elements.resize(count);
}

ElementProfile profile_of(const Element& element, const DiagnoseJob& job) {
  ElementProfile profile{element.name, element.label};
  if (shows(job, "autocorrelation")) profile.autocorrelations = autocorrelations(element.view, job.lags);
  if (shows(job, "ess-quantile")) profile.quantile_ess = quantile_ess(element.view, ess_probabilities);
  if (shows(job, "ess-growth")) profile.ess_growth = ess_growth(element.view, growth_steps);
  if (shows(job, "ranks")) profile.rank_histograms = rank_histograms(element.view, job.bins);
  if (shows(job, "kde")) profile.density = kernel_density(element.view, job.points);
  return profile;
}

}  // namespace

Diagnosis diagnose(const DiagnoseJob& job) {
  check_options(job);
  Fit fit = read_fits(job.files);
  select_variables(fit, job.only);
  select_draws(fit, job.selection);
  const SampleResult& run = fit.run;
  Diagnosis diagnosis{run.chains, run.draws};
  if (shows(job, "energy") && !run.stats.energy.empty()) {
    diagnosis.e_bfmi = e_bfmi(DrawsView::dense(run.stats.energy.data(), 1, run.chains, run.draws));
  } else if (std::ranges::count(job.show, "energy") > 0) {
    throw UserError("--show energy: these draws come with no energies");
  }
  if (!job.show.empty() && std::ranges::count(job.show, "energy") == std::ssize(job.show)) return diagnosis;

  std::vector<Element> elements = chosen_elements(fit, job, diagnosis.not_finite);
  if (job.most_elements && elements.size() > *job.most_elements) {
    diagnosis.omitted = elements.size() - *job.most_elements;
    keep_worst(elements, *job.most_elements);
  }
  diagnosis.elements.resize(elements.size());
  tbb::parallel_for(std::size_t{0}, elements.size(),
                    [&](std::size_t i) { diagnosis.elements[i] = profile_of(elements[i], job); });
  return diagnosis;
}

}  // namespace warpfrog
