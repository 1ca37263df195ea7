// Draws from a distribution, whatever method made them. Files, analyses and the report work on these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "diagnostics/verdict.hpp"
#include "host/inference/draws/draw_table.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// Each is [chain][draw], or empty if the sampler has no such thing.
struct SampleStats {
  std::vector<double> lp;
  std::vector<double> energy;
  std::vector<double> step_size;
  std::vector<double> acceptance_rate;
  std::vector<int> tree_depth;
  std::vector<int> n_steps;
  std::vector<std::uint8_t> diverging;
};

struct Draws {
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::size_t superchains = 0;  // equal groups of consecutive chains that share a start; 0 for none
  std::size_t walkers = 0;      // as in DrawsView
  std::size_t thin = 1;

  std::vector<Variable> variables;    // those that were kept
  DrawTable values;                   // a column for each of their elements
  std::vector<NamedSummary> summary;  // one for each element
  DrawTable positions;                // the unconstrained draws, whose integers come last
  SampleStats stats;
  Verdict verdict;  // from all outputs, kept or not
};

}  // namespace warpfrog
