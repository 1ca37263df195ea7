// Which sizes of a program count the rows that new data replaces.
#pragma once

#include <string>
#include <vector>

#include "models/stan/model.hpp"

namespace warpfrog::stan {

struct RowAxis {
  // As the declarations spell it: "N".
  std::string size;
  // The integers of the data that it is computed from.
  std::vector<std::string> counts = {};
  // The variables of the data that run along it.
  std::vector<std::string> columns = {};
  // The outcomes run along it. Otherwise it is the size of a table, such as one of predictors for groups.
  bool has_outcomes = false;
  // Its entries are groups, which have parameters and so are the same in the fit and the new data.
  bool has_groups = false;

  int fitted_rows = 0;
  int new_rows = 0;
  // The new data has the fitted rows first, as far as it gives columns.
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
