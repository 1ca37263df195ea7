#pragma once

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

// A CSV file's levels are numbered by what that file holds, so new data is numbered again as the fit was.
// Throws UserError for a level that the fit lacks, and for columns that differ from the fit's.
void use_fitted_levels(LabelledData& data, const LabelledData& fitted, const Program& program,
                       const Notify& notify);

}  // namespace warpfrog
