#pragma once

#include "models/library/value.hpp"
#include "models/stan/data.hpp"

namespace warpfrog::stan {

// The variable `name` of the user's files, as a declaration wants it. Throws UserError if it is missing, has
// other sizes, or is not made of 32-bit integers where it should be. An empty variable may be left out.
Value bind(const Data& data, const std::string& name, Kind kind, std::vector<int> dims);

// "file: " for the file that gave the variable or the first member of its tuple.
std::string origin(const Data& data, const std::string& name);

}  // namespace warpfrog::stan
