// Turns a fitted program into one for new rows. Whatever the fit computed across rows keeps its fitted value,
// and whatever it computed from one row follows the new row.
#pragma once

#include <map>

#include "models/stan/new_rows/row_axes.hpp"

namespace warpfrog::stan {

// What is wanted of new rows.
enum class Wanted { draws, log_likelihood, generated_quantities };

struct NewRows {
  const Data& fitted;
  // The new data, completed with what it takes from the fit.
  const Data& data;
  std::vector<RowAxis> axes;
  // Variables of data or transformed data.
  std::vector<std::string> outcomes;
  // The variables that the new data lacks. `data` may hold stand-ins for them.
  std::vector<std::string> missing;
  Wanted wanted = Wanted::draws;
};

struct RowProgram {
  // The rewritten program has the same parameters, outputs and lines, but computes only what is wanted.
  Program program;
  // Extra data that the program reads: the fit's data under other names.
  Data fitted_data;
  // The missing variables that the program reads.
  std::vector<std::string> needed;
  // Maps each variable of transformed data or generated quantities that needs a missing variable to its name.
  std::map<std::string, std::string> unknown;
};

// Throws UserError, with the line and the cause, if something that is wanted has no meaning for new rows.
RowProgram program_for_new_rows(const Program& program, const NewRows& rows);

}  // namespace warpfrog::stan
