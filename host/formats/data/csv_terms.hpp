// What --columns says of a variable, and the columns of a matrix that follow from it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/formats/data/csv_columns.hpp"

namespace warpfrog {

// COLUMN, factor(COLUMN), COLUMN=LEVEL or 1.
struct Term {
  ColumnRequest request;
  std::optional<std::string> level;
  bool is_intercept = false;
  std::string file;                        // any, if empty
  std::vector<std::string> fitted_levels;  // where it made indicators in the fit that the data are new to

  // Known once the files are read. The levels come from every file that has the column, so that old and new
  // rows are coded alike.
  const Column* column = nullptr;
  std::vector<std::string> levels;
  bool keeps_order = true;  // if all those columns do
};

// [FILE:]TERM,TERM... where FILE is one of `files`.
std::vector<Term> parse_recipe(std::string recipe, const std::vector<std::string>& files);

// Its own, or for a variable that the fit lacks, those of one with the same upper bound. Null if there are
// none.
const std::vector<std::string>* levels_in_fit(const Declaration& variable,
                                              const std::vector<Declaration>& declarations,
                                              const LabelledData& fitted);

// For new data. A column that had levels in the fit is read as levels, even if they are numbers.
void recall_levels(std::vector<Term>& terms, const Declaration& variable,
                   const std::vector<Declaration>& declarations, const LabelledData& fitted);

// Gives the term the fit's indicators, whichever levels the new rows have. Refuses a level that the fit
// lacks.
void adopt_fitted_levels(Term& term);

// Whether any of them is a number that is not its own code.
bool look_like_other_codes(const std::vector<std::string>& levels);

// Refuses levels that look like slips for each other, such as "Ash" and "ash.", unless they were asked for.
void require_distinct(const std::vector<std::string>& levels, const Term& term);

// One column of a matrix.
struct Predictor {
  std::string label;
  const Column* column = nullptr;  // all ones without it
  std::vector<double> indicator;   // for each of the column's levels, if it has any

  double at(std::size_t row) const {
    if (!column) return 1;
    return indicator.empty() ? column->values[row] : indicator[static_cast<std::size_t>(column->values[row])];
  }
};

// Levels give an indicator each, but for the first, which is the baseline.
std::vector<Predictor> predictors_of(const Term& term);

}  // namespace warpfrog
