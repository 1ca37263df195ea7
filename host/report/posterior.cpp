#include "host/report/posterior.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/analysis/rows.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/report/page.hpp"
#include "host/report/shapes.hpp"
#include "host/support/number_text.hpp"
#include "models/library/value.hpp"

namespace warpfrog::report {

bool Element::is_finite() const { return std::isfinite(summary.mean); }

void sort_worst_first(Elements& elements) {
  std::ranges::stable_sort(elements, std::greater(),
                           [](const Element* one) { return trouble(one->summary); });
}

Elements Posterior::main_elements() const {
  Elements moving, parameters;
  for (const Element& element : elements) {
    if (element.is_constant()) continue;
    moving.push_back(&element);
    if (element.role == Variable::Role::parameter) parameters.push_back(&element);
  }
  return is_chosen || parameters.empty() ? moving : parameters;
}

Elements Posterior::featured(std::size_t most) const {
  Elements candidates = main_elements();
  std::erase_if(candidates, [](const Element* one) { return !one->is_finite(); });
  return pick(std::move(candidates), most);
}

Elements Posterior::pick(Elements candidates, std::size_t most) const {
  if (candidates.size() <= most && fit.run.verdict.converged) return candidates;
  sort_worst_first(candidates);
  if (candidates.size() <= most) return candidates;
  std::set<const Element*> picked(candidates.begin(), candidates.begin() + static_cast<int>(most / 2));
  std::set<std::string_view> variables;
  for (const Element* one : picked) variables.insert(variable_of(one->name));
  for (const Element* one : candidates) {
    if (picked.size() < most && variables.insert(variable_of(one->name)).second) picked.insert(one);
  }
  for (const Element* one : candidates) {
    if (picked.size() < most) picked.insert(one);
  }
  std::erase_if(candidates, [&](const Element* one) { return !picked.contains(one); });
  return candidates;
}

std::string Posterior::selection_remark(const Elements& shown) const {
  const std::size_t total = main_elements().size();
  if (shown.size() >= total) return "";
  return fmt::format("Shown are {} of {}, the worst-mixed first.", shown.size(),
                     with_commas(static_cast<double>(total)));
}

std::vector<Element> chosen_elements(const Fit& fit, const std::vector<std::string>& only,
                                     std::vector<std::string>& found) {
  const std::vector<Row> rows = select_rows(fit, {});
  std::vector<Element> elements;
  std::size_t column = 0;
  for (const Variable& variable : fit.run.variables) {
    for (const std::size_t past = column + element_count(variable.dims); column < past; ++column) {
      const Row& row = rows[column];
      const std::string& name = row.element->name;
      bool is_wanted = only.empty();
      for (const std::string& wanted : only) {
        if (wanted != variable_of(name) && wanted != name && wanted != row.label) continue;
        is_wanted = true;
        if (std::ranges::count(found, wanted) == 0) found.push_back(wanted);
      }
      if (is_wanted)
        elements.push_back({name, shortened(row.label), column, variable.role, row.element->summary});
    }
  }
  return elements;
}

ScaledDraws scaled_draws(const Posterior& posterior, const Element& element) {
  std::vector<double> values = posterior.draws(element);
  if (element.summary.mixing.discrete || !suits_logarithm(values, posterior.fit.run.divergences > 0))
    return {element.label, std::move(values), element.truth};
  return {fmt::format("log({})", element.label), logarithms(values), std::log(element.truth)};
}

std::string percent(double share) { return fmt::format("{:g}%", 100 * share); }

std::string with_commas(double count) {
  std::string text = fixed(count, 0);
  for (auto at = std::ssize(text) - 3; at > 0; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

}  // namespace warpfrog::report
