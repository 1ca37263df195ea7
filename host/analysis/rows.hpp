// The rows of a summary, shared by all code that shows one.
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

// Replaces each element's indexes in the text by its labels. Apply it only once, as labels may be numbers.
std::string with_labels(const std::string& text, const LabelsByName& labels);
void label_warnings(Fit& fit);

// Ranks elements by how badly they mixed. It is about 1 where R-hat is 1.01 or the ESS is 400, infinite for
// draws that are not finite, and 0 for a constant.
double trouble(const Summary& summary);

// The spread that decides how many digits to show.
double scale_of(const Summary& summary);

}  // namespace warpfrog
