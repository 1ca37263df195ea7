#pragma once

#include <span>

#include "models/stan/model.hpp"

namespace warpfrog {

// Throws UserError unless a draw of `fitted`, such as `point`, means the same in `changed`.
void require_same_parameters(const Model& fitted, const Model& changed, std::span<const double> point);

}  // namespace warpfrog
