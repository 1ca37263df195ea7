// One fit as the report sees it: the elements to show, and which of them matter most.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/formats/fit/fit.hpp"

namespace warpfrog::report {

struct Element {
  std::string name;
  std::string label;  // with levels in place of indexes, and short enough to draw
  std::size_t column = 0;
  Variable::Role role = Variable::Role::parameter;
  Summary summary;
  double truth = undefined;

  bool is_finite() const;
  bool is_constant() const { return is_finite() && !(summary.sd > 0); }
};

using Elements = std::vector<const Element*>;

struct Posterior {
  std::string name;
  std::vector<std::filesystem::path> files;
  Fit fit;
  double hdi_mass = 0;
  std::vector<Element> elements;  // in the order of their declarations
  bool is_chosen = false;         // whether the user named the elements

  // Returns the element's draws as [chain][draw].
  std::vector<double> draws(const Element& element) const { return fit.run.values.column(element.column); }

  // Returns the elements that the user named, or else the parameters, or else all. Constants are left out.
  Elements main_elements() const;
  // Returns up to `most` of the main elements, all with finite draws.
  Elements featured(std::size_t most) const;
  // Returns all candidates in order if they fit and all mixed well. Otherwise the worst-mixed come first, and
  // half of the room is shared among the variables, so that a long one does not crowd out the scalars.
  Elements pick(Elements candidates, std::size_t most) const;
  // Says how `shown` relates to `main_elements()`. Empty if it is all of them.
  std::string selection_remark(const Elements& shown) const;
};

void sort_worst_first(Elements& elements);

// Returns the elements that `only` names, directly or by their variable, or all if it is empty. Adds the
// names that it found to `found`.
std::vector<Element> chosen_elements(const Fit& fit, const std::vector<std::string>& only,
                                     std::vector<std::string>& found);

// Draws on the scale that shows them best, which is that of their logarithms if they are very skewed or
// may be the scale of a funnel.
struct ScaledDraws {
  std::string label;
  std::vector<double> values;
  double truth;
};

ScaledDraws scaled_draws(const Posterior& posterior, const Element& element);

// Formats a share as "94%".
std::string percent(double share);
// Formats a count as "12,345".
std::string with_commas(double count);

}  // namespace warpfrog::report
