// What the text of a program shows of where its data goes.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

// Returns the increments that run once and read no data, directly or through variables. Among increments
// without a distribution, only these are certain to belong to the prior.
std::set<const Statement*> plain_increments(const Tree& tree);

// The increments that depend on these variables of the data, or on their lengths.
std::set<const Statement*> increments_about(const Tree& tree, const std::vector<std::string>& names);

// A statement of transformed data that branches on an element such as `y[t - 1]` of these variables. The tape
// records arithmetic, but not which way a branch went. Null if there is none.
const Statement* find_branch_on_lag(const Tree& tree, const std::vector<std::string>& names);

}  // namespace warpfrog::stan
