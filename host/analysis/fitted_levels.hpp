#pragma once

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

// Renumbers the levels in new data to match the fit's, because each CSV file numbers only those it holds.
// Throws UserError for a level that the fit lacks, and for columns that differ from the fit's.
void use_fitted_levels(LabelledData& data, const LabelledData& fitted, const Program& program,
                       const Notify& notify);

}  // namespace warpfrog
