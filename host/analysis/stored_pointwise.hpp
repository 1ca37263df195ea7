// Log-likelihoods and predictive draws that are in a file already, as other tools leave them.
#pragma once

#include "host/analysis/pointwise.hpp"

namespace warpfrog {

struct StoredNames {
  // Variables of ArviZ's group `log_likelihood`. This may be empty if the group has only one.
  std::vector<std::string> observed;
  // A variable of the draws to use instead of that group. It defaults to `log_lik` if there is no group.
  std::string log_lik;
};

// The files are chains of one run. One NetCDF file is read block by block, and anything else is held whole.
// Observations have values where `observed_data` has a variable of the same name and size.
std::unique_ptr<Pointwise> stored_log_likelihood(const std::vector<std::filesystem::path>& files,
                                                 const StoredNames& names);

// The variables of ArviZ's group `posterior_predictive` that are named as those of `observations`.
std::unique_ptr<Pointwise> stored_predictive(const std::filesystem::path& file,
                                             const std::vector<Observation>& observations);

}  // namespace warpfrog
