// Which sizes of a program count the rows that new data replaces.
#pragma once

#include <string>
#include <vector>

#include "models/stan/model.hpp"

namespace warpfrog::stan {

struct RowAxis {
  // The size as the declarations spell it, such as "N".
  std::string size;
  // The integers in the data that the size is computed from.
  std::vector<std::string> counts = {};
  // The data variables that have an entry for each row.
  std::vector<std::string> columns = {};
  // Whether the outcomes run along this axis. If not, it sizes a table, such as one of group predictors.
  bool has_outcomes = false;
  // Its entries are groups, which have parameters and so are the same in the fit and the new data.
  bool has_groups = false;

  int fitted_rows = 0;
  int new_rows = 0;
  // The new data begins with the fitted rows, in all the columns that it gives.
  bool begins_with_fitted = false;

  bool is_fitted() const { return begins_with_fitted && new_rows == fitted_rows; }
};

// `given` is the new data alone, and `outcomes` name variables of data or transformed data. The axes of the
// outcomes come first. A table counts only if it has changed and the log density reads it.
std::vector<RowAxis> find_row_axes(const Program& program, const Data& fitted, const Data& given,
                                   const std::vector<std::string>& outcomes);

// The variables of the data that the log density depends on.
std::vector<std::string> density_data(const Program& program);

// The entries of a variable whose index along dimension `dim` is each of `rows` in turn, counting from 0.
DataVariable select_rows(const DataVariable& variable, std::size_t dim, const std::vector<int>& rows);

}  // namespace warpfrog::stan
