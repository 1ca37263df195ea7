// The table of samplers: all that back ends, warm-up and files know of each.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "kernels/samplers/launch.hpp"

namespace warpfrog {

// The kernel includes `header`, and runs `Chain<type>`.
struct SamplerCode {
  std::string_view header;
  std::string_view type;
  int (*vectors)(int max_depth);
  std::size_t chain_bytes;
  bool uses_gradient;  // if not, the model is compiled without one, and `evaluate` gives zeros
};

struct SamplerTraits {
  std::string_view name;

  bool builds_trees = false;       // it takes a maximum depth, and reports each tree's
  bool takes_steps = false;        // the user may fix the number of leapfrog steps
  bool counts_steps = true;        // the evaluations in a transition vary, and are reported
  bool adapts_trajectory = false;  // ChEES adapts the integration time
  // Chains take their directions from each other. Such a sampler needs no metric, and never rejects.
  bool has_walkers = false;

  // About how many transitions move a chain as far through a normal posterior as one of NUTS does.
  int (*pace)(int dimension) = [](int) { return 1; };
  // The acceptance rate at which it is most efficient. Stan's 0.8 is above the optimum for HMC, but safer.
  double (*best_acceptance)(int dimension) = [](int) { return 0.8; };

  // The first value of the longest integration time. With times of up to half a period, successive draws from
  // a normal are uncorrelated.
  double trajectory = 3.141592653589793;
  // Warm-up has at least so many iterations, and over all chains at least so many draws for each dimension.
  int least_warmup = 30;
  int warmup_draws_per_dimension = 0;
};

struct SamplerKind : SamplerCode, SamplerTraits {};

// The first sampler is the default.
std::span<const SamplerKind> samplers();

inline const SamplerKind& nuts_sampler() { return samplers().front(); }

// Throws UserError, and lists the names, if there is none of that name.
const SamplerKind& find_sampler(std::string_view name);

}  // namespace warpfrog
