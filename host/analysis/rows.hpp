// The rows of a summary, for whatever shows one.
#pragma once

#include <string>
#include <vector>

#include "host/formats/fit/fit.hpp"

namespace warpfrog {

// One element of a variable, in a table or in JSON.
struct Row {
  const NamedSummary* element;
  std::string label;             // its name, with levels in place of indexes
  DrawTable integer_draws = {};  // empty unless it is an integer parameter
};

// Throws UserError if `only` has a name that the fit lacks.
std::vector<Row> select_rows(const Fit& fit, const std::vector<std::string>& only);

// The text, with each element that it names by indexes named as its row is. Once only: labels may be numbers.
std::string with_labels(const std::string& text, const LabelsByName& labels);
void label_warnings(Fit& fit);

// About 1 where R-hat is 1.01 or the ESS is 400. Draws that are not finite come first, and constants last.
double trouble(const Summary& summary);

// The spread that decides how many digits to show.
double scale_of(const Summary& summary);

}  // namespace warpfrog
