// Finds which observation each element of a program's own `log_lik` is about.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

struct PairedElement {
  Observation key;
  // The element's index among the model's outputs.
  std::size_t output;
  // The log Jacobian that the element lacks.
  double correction = 0;
};

// Returns the elements in data order, without those that score imputed values. An element that is not a
// single observation keeps its name, and its values are the first and the last outcome that it reads.
// `attribution` is null if the program has none. `points` are two draws of the fit, and `names` are those of
// the elements, which start at `first_output`.
std::vector<PairedElement> pair_log_lik(const TaggedModel& tagged, const Attribution* attribution,
                                        std::span<const std::vector<double>> points, std::size_t first_output,
                                        std::span<const std::string> names);

}  // namespace warpfrog::stan
