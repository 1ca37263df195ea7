// Binds new data, or a new program, to the draws of a fit.
#pragma once

#include "host/analysis/drawn_model.hpp"
#include "host/formats/model_files.hpp"
#include "models/stan/new_rows/new_rows.hpp"

namespace warpfrog {

// Outcomes and generated quantities that depend on a variable which the new data lacks, with its name.
using UnknownVariables = std::map<std::string, std::string>;

struct ChangedModel {
  std::shared_ptr<DrawnModel> drawn;
  UnknownVariables unknown = {};
};

// Data that `changes` does not give is the fit's own, except that new rows take no outcome or other column
// from the fitted rows. The result has no draws yet, and `stored` gets its labels. Throws UserError unless
// the draws of the fit give what is wanted.
ChangedModel change_model(DrawnModel& fitted, StoredModel& stored, const std::vector<std::string>& observed,
                          const ModelFiles& changes, stan::Wanted wanted, const Notify& notify);

}  // namespace warpfrog
