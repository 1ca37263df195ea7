#pragma once

#include "models/stan/model.hpp"

namespace warpfrog {

// Whether the log density, as it was last traced with this data, can reach a `print`.
bool density_prints(const Model& model);

}  // namespace warpfrog
