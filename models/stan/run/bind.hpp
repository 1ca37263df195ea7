#pragma once

#include "models/library/constraints.hpp"
#include "models/stan/data.hpp"

namespace warpfrog::stan {

// The variable `name` of the user's files, as a declaration wants it. Throws UserError if it is missing, has
// other sizes, or is not made of 32-bit integers where it should be. An empty variable may be left out.
Value bind(const Data& data, const std::string& name, Kind kind, std::vector<int> dims);

// The unconstrained numbers of a parameter's starting value. Throws UserError unless they are finite.
void read_free(const Constraint& constraint, const Value& given, const std::string& origin,
               const std::string& name, std::span<double> free);

// Returns the prefix "file: " for the file that gave the variable, or the first member of its tuple.
std::string origin(const Data& data, const std::string& name);

}  // namespace warpfrog::stan
