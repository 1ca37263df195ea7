// The terms that --columns gives for a variable, and the columns of a matrix that they make.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/formats/data/csv_columns.hpp"

namespace warpfrog {

// COLUMN, factor(COLUMN), ordered(COLUMN:LEVEL|LEVEL...), COLUMN=LEVEL or 1.
struct Term {
  ColumnRequest request;
  std::optional<std::string> level;
  bool is_intercept = false;
  std::string file;  // the file that has the column, or empty if any may
  // The levels in their order, if ordered() lists them or the fit made indicators from them.
  std::vector<std::string> fixed_levels;
  bool is_fitted = false;  // whether `fixed_levels` come from the fit

  // These are set once the files are read. The levels come from every file that has the column, so that old
  // and new rows are coded alike.
  const Column* column = nullptr;
  std::vector<std::string> levels;
  bool keeps_order = true;  // whether the user gave their order
};

// Parses [FILE:]TERM,TERM... where FILE is one of `files`.
std::vector<Term> parse_recipe(std::string recipe, const std::vector<std::string>& files);

// The levels that the fit has for a variable, or null. A variable that is new to the fit takes the levels of
// one with the same upper bound.
const std::vector<std::string>* levels_in_fit(const Declaration& variable,
                                              const std::vector<Declaration>& declarations,
                                              const LabelledData& fitted);

// Prepares the terms for new rows: a column that had levels in the fit is read as levels, even if they are
// numbers.
void recall_levels(std::vector<Term>& terms, const Declaration& variable,
                   const std::vector<Declaration>& declarations, const LabelledData& fitted);

// Gives the term all its fixed levels, whichever of them the column has. Refuses any other level.
void adopt_fixed_levels(Term& term);

// Whether any level is a number other than its own code, as when the level "0" has the code 1.
bool look_like_other_codes(const std::vector<std::string>& levels);

// Refuses levels that look like misspellings of each other, such as "Ash" and "ash.", unless the term is a
// factor().
void require_distinct(const std::vector<std::string>& levels, const Term& term);

// One column of a matrix.
struct Predictor {
  std::string label;
  const Column* column = nullptr;  // null for the intercept
  std::vector<double> indicator;   // the value for each level, or empty for numbers

  double at(std::size_t row) const {
    if (!column) return 1;
    return indicator.empty() ? column->values[row] : indicator[static_cast<std::size_t>(column->values[row])];
  }
};

// A column of levels gives an indicator for each level except the first, which is the baseline.
std::vector<Predictor> predictors_of(const Term& term);

}  // namespace warpfrog
