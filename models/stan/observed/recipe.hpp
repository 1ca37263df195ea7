// A recipe says how to draw a new value of an observation. It is read from the observation's terms.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Why an observation cannot be drawn.
struct Obstacle {
  std::string cause;
};

struct Recipe {
  enum class Kind {
    // No distribution applies.
    none,
    // One row of a distribution. For a user's own density, its body may be the one part.
    row,
    // The parts are its components.
    mixture,
    // The first part where `value` holds, and otherwise the second.
    choice,
    // The parts after the first are atoms. The first has the mass that they leave, and none at them.
    inflated,
    // The single point `value`, whose log mass is the sum of `terms` with the observation set to it.
    atom,
    // A count whose log mass is the sum of `terms`, at each value from `value` up.
    counted,
  };

  Kind kind = Kind::none;
  // The node of a row or of a mixture.
  Real factor = 0;
  // The bounds that subtracted tails imply. An integer's lower bound is the last value left out.
  Bounds truncation = {};
  // The left side of a row, if it is computed from the observation.
  std::optional<Value> transform = {};
  // For a mixture's component, `terms` add up to its log weight, and `value` is its whole value.
  std::vector<Share> terms = {};
  Real value = 0;
  std::vector<Recipe> parts = {};

  // Returns null if the recipe has no row.
  const Recipe* first_row() const;
};

// Returns the range of outcomes whose probability a tail or an interval gives. The lower end is excluded.
Bounds range_of(const Factor& tail);

struct Reading {
  Recipe recipe;
  // The tail that the observation is known to lie in, if it is censored.
  std::optional<Recipe> censored;
};

// Throws Obstacle if there is no recipe. A condition on other observations is decided by their data, unless
// they are drawn `forwards`.
Reading read_observation(const Attribution& attribution, std::size_t observation, bool forwards);

// A fallback for a count that `read_observation` cannot read. Returns nothing for other observations.
std::optional<Reading> read_as_count(const Attribution& attribution, std::size_t observation, int least = 0);

}  // namespace warpfrog::stan
