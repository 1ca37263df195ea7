// What a run does for integer parameters on the host.
#pragma once

#include <span>
#include <vector>

#include "host/inference/chains/chain_set.hpp"
#include "models/graph/integers/blankets.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

std::vector<Support> integer_supports(const Model& model);

// Traces the log density, and plans the updates of integers if the model has any.
IntegerPlan trace_with_integers(const Model& model);

// Whether the integers of a point are whole and within their supports, which the plan's density does not
// check.
bool holds_valid_integers(const IntegerPlan& plan, std::span<const double> point);

// Draws starting values anywhere in a support of moderate size, and otherwise near zero or the nearest bound.
void propose_integers(std::span<const Support> supports, std::size_t superchain, RandomStream& random,
                      std::span<double> integers);

// Data often rule out some values of each integer, so that a random start is almost never valid. This sweeps
// the integers of such points for a while. `points` is [superchain][the model's dimension].
void repair_integers(ChainSet& chain_set, int attempt, std::vector<double>& points);

}  // namespace warpfrog
