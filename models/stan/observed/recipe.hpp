// Reads from the terms of an observation how a new one is drawn.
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
    // `value`, whose log mass is the sum of `terms` with the observation at that value.
    atom,
    // A count whose log mass is the sum of `terms`, at each value from `value` up.
    counted,
  };

  Kind kind = Kind::none;
  // The node of a row or of a mixture.
  Real factor = 0;
  // From the tails that are subtracted. An integer's lower bound is the last value left out.
  Bounds truncation = {};
  // The left side of a row, if it is computed from the observation.
  std::optional<Value> transform = {};
  // For a component: its log weight, and its whole value.
  std::vector<Share> terms = {};
  Real value = 0;
  std::vector<Recipe> parts = {};

  // Null if it has none.
  const Recipe* first_row() const;
};

// The outcomes whose chance a tail or an interval gives, without the lower end.
Bounds range_of(const Factor& tail);

struct Reading {
  Recipe recipe;
  // The tail that the observation is known to lie in, if it is censored.
  std::optional<Recipe> censored;
};

// A condition on other observations is decided by their data, unless they are drawn `forwards`. Throws
// Obstacle.
Reading read_observation(const Attribution& attribution, std::size_t observation, bool forwards);

// For a count that `read_observation` cannot read. Nothing for any other observation.
std::optional<Reading> read_as_count(const Attribution& attribution, std::size_t observation, int least = 0);

}  // namespace warpfrog::stan
