#pragma once

#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

using Chains = std::vector<std::vector<double>>;

// The published statistics of finite draws, straight from their definitions, with no thought for speed.
Summary summary_by_definition(const Chains& chains, const SummaryOptions& options);

}  // namespace warpfrog
