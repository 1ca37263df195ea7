#include "host/backends/samplers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "host/support/error.hpp"
#include "kernels/samplers/chain.hpp"
#include "kernels/samplers/hmc.hpp"
#include "kernels/samplers/metropolis.hpp"
#include "kernels/samplers/nuts.hpp"
#include "kernels/samplers/sampler.hpp"
#include "kernels/samplers/slice.hpp"

namespace warpfrog {
namespace {

template <IsSampler<Solo, Workspace<double, double*>> Sampler>
SamplerKind entry(std::string_view header, std::string_view type, const SamplerTraits& traits) {
  return {{header, type, [](int max_depth) { return Chain<Sampler>::vectors(max_depth); },
           sizeof(Chain<Sampler>), Sampler::uses_gradient},
          traits};
}

}  // namespace

std::span<const SamplerKind> samplers() {
  static const SamplerKind table[] = {
      entry<Nuts>("kernels/samplers/nuts.hpp", "Nuts", {.name = "nuts", .builds_trees = true}),

      // ChEES peaks a little before half a period, and needs some windows to get there.
      entry<Hmc>("kernels/samplers/hmc.hpp", "Hmc",
                 {.name = "chees", .adapts_trajectory = true, .trajectory = 2, .least_warmup = 60}),

      entry<Hmc>("kernels/samplers/hmc.hpp", "Hmc", {.name = "hmc", .takes_steps = true}),

      // A tuned random walk has an autocorrelation time of about 3.3 times the dimension. It should accept
      // 0.44 in one dimension, and 0.234 in many (Gelman, Roberts and Gilks 1996). It learns its metric from
      // positions alone, which takes more draws.
      entry<Metropolis>(
          "kernels/samplers/metropolis.hpp", "Metropolis",
          {.name = "metropolis",
           .counts_steps = false,
           .pace = [](int dimension) { return dimension > 0 ? 2 * dimension + 2 : 1; },
           .best_acceptance = [](int dimension) { return 0.234 + 0.206 / std::max(dimension, 1); },
           .warmup_draws_per_dimension = 40}),

      // A slice along a random line renews most of one dimension. A good scale expands as often as it
      // shrinks.
      entry<Slice>("kernels/samplers/slice.hpp", "Slice",
                   {.name = "slice",
                    .has_walkers = true,
                    .pace = [](int dimension) { return std::max((3 * dimension + 1) / 2, 1); },
                    .best_acceptance = [](int) { return 0.5; }}),
  };
  return table;
}

const SamplerKind& find_sampler(std::string_view name) {
  std::string names;
  for (const SamplerKind& sampler : samplers()) {
    if (sampler.name == name) return sampler;
    names.append(names.empty() ? "" : &sampler == &samplers().back() ? " or " : ", ").append(sampler.name);
  }
  throw UserError(fmt::format("there is no sampler `{}`: use {}", name, names));
}

}  // namespace warpfrog
