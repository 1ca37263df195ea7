// Whether a run's numbers can be trusted, and if not, why and what to try. Everything that goes in can be
// computed again from a stored fit.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

struct NamedSummary {
  std::string name;
  bool is_parameter = true;  // false for transformed parameters and generated quantities
  Summary summary;
};

// What is known of a run besides its variables. Counts cover the kept draws of all chains.
struct RunEvidence {
  std::size_t chains = 0;
  std::size_t draws = 0;  // per chain
  double ess_target = 400;
  std::optional<Summary> log_density;
  std::size_t divergences = 0;
  std::size_t max_depth_hits = 0;
  std::vector<double> e_bfmi;      // for each chain, or empty
  bool has_only_integers = false;  // as parameters
  bool has_walkers = false;        // which have no acceptance rate to raise
};

struct Verdict {
  bool converged = false;
  std::vector<std::string> warnings;  // a converged run may have some too

  // For a run that has not converged: about how many draws per chain, in all, should settle it. Empty
  // where more draws cannot help.
  std::optional<std::size_t> draws_needed;
};

// Only parameters and the log density can fail a run, so a run loop need not summarise anything else.
Verdict judge(std::span<const NamedSummary> variables, const RunEvidence& run);

// Whether `count` divergences fail a run with so many draws in all, and that smallest ESS.
bool are_too_many_divergences(std::size_t count, double draws, double ess);

// The energy Bayesian fraction of missing information of each chain, from one variable in host memory.
std::vector<double> e_bfmi(const DrawsView& energy);

}  // namespace warpfrog
