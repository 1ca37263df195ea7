// Chooses the device that runs the chains, and how many chains there are.
#pragma once

#include <cstddef>

#include "host/backends/choose.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

struct Placed : Placement {
  ChainShape shape;
};

inline int continuous_dimension(const Model& model) { return model.dimension() - model.integers(); }

// Traces and compiles the model.
Placed place(const Model& model, const SampleOptions& options, int thin);

// The chains have no starting points yet.
ChainSet make_chain_set(const Model& model, const SampleOptions& options, const Placed& placement);

}  // namespace warpfrog
