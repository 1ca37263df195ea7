#include "host/analysis/diagnose.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t growth_steps = 8;

bool shows(const DiagnoseJob& job, std::string_view part) {
  return job.show.empty() || std::ranges::count(job.show, part) > 0;
}

struct Element {
  std::size_t column;
  std::string name;
  std::string label;
  double ess = 0;
};

std::vector<Element> chosen_elements(const Fit& fit, const DiagnoseJob& job) {
  std::vector<Element> elements;
  std::size_t column = 0;
  for (const Variable& variable : fit.run.variables) {
    for (std::size_t i = 0, count = element_count(variable.dims); i < count; ++i, ++column) {
      if (job.only.empty() && variable.role != Variable::Role::parameter) continue;
      const std::vector<int> indexes = indexes_at(i, variable.dims);
      elements.push_back({column, element_name(variable.name, indexes),
                          element_name(variable.name, indexes, labels_of(fit.labels, variable.name))});
    }
  }
  return elements;
}

// Calls `visit(index among the elements, its draws)` from several threads.
void for_each_element(const Draws& run, const std::vector<Element>& elements,
                      const std::function<void(std::size_t, const DrawsView&)>& visit) {
  std::vector<bool> is_wanted(run.values.width());
  std::vector<std::size_t> order(elements.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return elements[i].column; });
  for (const Element& element : elements) is_wanted[element.column] = true;
  const DrawTable wanted = run.values.select(is_wanted);
  wanted.for_each_dense_block(wanted.size(), [&](std::size_t first, const DrawsView& block) {
    tbb::parallel_for(std::size_t{0}, block.variables, [&](std::size_t k) {
      visit(order[first + k], block.slice(k, 1).in_ensembles_of(run.walkers));
    });
  });
}

// Drops the elements that are not finite, and then keeps the `most_elements` with the least ESS.
void narrow(std::vector<Element>& elements, const Draws& run, const DiagnoseJob& job, Diagnosis& diagnosis) {
  const std::size_t most = job.most_elements.value_or(elements.size());
  for_each_element(run, elements, [&](std::size_t i, const DrawsView& draws) {
    if (!std::all_of(draws.data, draws.data + run.values.rows(), [](double x) { return std::isfinite(x); })) {
      elements[i].ess = undefined;
    } else if (elements.size() > most) {
      const Summary summary = summarize(draws)[0];
      elements[i].ess = std::fmin(std::fmin(summary.ess_bulk, summary.ess_tail), HUGE_VAL);
    }
  });
  for (const Element& element : elements) {
    if (std::isnan(element.ess)) diagnosis.not_finite.push_back(element.name);
  }
  std::erase_if(elements, [](const Element& element) { return std::isnan(element.ess); });
  if (elements.size() <= most) return;
  diagnosis.omitted = elements.size() - most;
  std::ranges::stable_sort(elements, {}, &Element::ess);
  elements.resize(most);
}

ElementProfile profile_of(const Element& element, const DrawsView& draws, const DiagnoseJob& job) {
  ElementProfile profile{element.name, element.label};
  if (shows(job, "autocorrelation")) profile.autocorrelations = autocorrelations(draws, job.lags);
  if (shows(job, "ess-quantile")) profile.quantile_ess = quantile_ess(draws, ess_probabilities);
  if (shows(job, "ess-growth")) profile.ess_growth = ess_growth(draws, growth_steps);
  if (shows(job, "ranks")) profile.rank_histograms = rank_histograms(draws, job.bins);
  if (shows(job, "kde")) profile.density = kernel_density(draws, job.points);
  return profile;
}

}  // namespace

Diagnosis diagnose(const DiagnoseJob& job) {
  Fit fit = read_fits(job.files);
  select_variables(fit, job.only);
  select_draws(fit, job.selection);
  const Draws& run = fit.run;
  Diagnosis diagnosis{run.chains, run.draws};
  if (shows(job, "energy") && !run.stats.energy.empty()) {
    diagnosis.e_bfmi = e_bfmi(DrawsView::dense(run.stats.energy.data(), 1, run.chains, run.draws));
  } else if (std::ranges::count(job.show, "energy") > 0) {
    throw UserError(option_with("show", "energy") + ": these draws come with no energies");
  }
  if (!job.show.empty() && std::ranges::count(job.show, "energy") == std::ssize(job.show)) return diagnosis;

  std::vector<Element> elements = chosen_elements(fit, job);
  narrow(elements, run, job, diagnosis);
  diagnosis.elements.resize(elements.size());
  for_each_element(run, elements, [&](std::size_t i, const DrawsView& draws) {
    diagnosis.elements[i] = profile_of(elements[i], draws, job);
  });
  return diagnosis;
}

}  // namespace warpfrog
