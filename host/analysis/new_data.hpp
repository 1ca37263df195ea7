// Binds new data, or a new program, to the draws of a fit.
#pragma once

#include "host/analysis/drawn_model.hpp"
#include "host/formats/model_files.hpp"
#include "models/stan/new_rows/new_rows.hpp"

namespace warpfrog {

// Maps each outcome or generated quantity that depends on a variable missing from the new data to its name.
using UnknownVariables = std::map<std::string, std::string>;

struct ChangedModel {
  std::shared_ptr<DrawnModel> drawn;
  UnknownVariables unknown = {};
};

// Data that `changes` does not give comes from the fit, except that new rows take no outcome or other column
// from the fitted rows. The result has no draws yet, and `stored` receives its labels. Throws UserError if
// what is `wanted` cannot be computed from the fit's draws.
ChangedModel change_model(DrawnModel& fitted, StoredModel& stored, const std::vector<std::string>& observed,
                          const ModelFiles& changes, stan::Wanted wanted, const Notify& notify);

}  // namespace warpfrog
