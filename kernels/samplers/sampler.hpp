// What Chain asks of a sampler. To add one, write a header like metropolis.hpp, and give it an entry in
// host/backends/samplers.cpp.
#pragma once

#include "kernels/random/philox.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog {

// A sampler is plain data, and makes one transition as a state machine that stops whenever it needs the
// density. It moves in whitened coordinates, and names the vectors of its workspace by their numbers. It may
// also have `add_to(ChainTotals&)`, which is called after each transition.
template <class Sampler, class Team, class Work>
concept IsSampler = requires(Sampler sampler, Team team, Work work, double log_density, Transition transition,
                             Tuning tuning, RandomStream random, int number, bool is_over, DrawStats stats) {
  // How many vectors it needs, for trees up to a depth.
  number = Sampler::vectors(number);
  // Makes `position()` valid for a new chain, whose start is then written there.
  sampler.reset();
  // The vector that holds the next point to evaluate, or between transitions the chain's position.
  number = sampler.position();
  // Starts a transition from a position whose log density is known.
  sampler.begin(team, work, log_density, transition, random);
  // Takes the density at `position()`, and says whether the transition is over.
  is_over = sampler.resume(team, work, log_density, tuning, random);
  // Describes the transition that is over.
  stats = sampler.stats();
  // The vector where the gradient at `position()` is to be written.
  requires !Sampler::uses_gradient || requires { number = sampler.gradient(); };
};

}  // namespace warpfrog
