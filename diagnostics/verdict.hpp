// Whether a run's numbers can be trusted, and if not, why and what to try.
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

// What the program says about its parameters. It affects the advice, but never whether a run converged.
struct ProgramTraits {
  std::vector<std::string> improper;  // those with no proper prior
  std::vector<std::string> centred;   // those whose prior has a scale that depends on other parameters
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
  bool has_only_integers = false;  // whether all parameters are integers
  bool has_walkers = false;        // whether chains are walkers, which have no acceptance rate to raise
  // The step size used, over the largest that is stable in nearly all of the posterior, if that was measured.
  std::optional<double> step_excess;
  int max_halvings = 0;  // of that step within a trajectory, in every draw
  // The number of draws in the least visited stiff tail of the posterior, and the number its mass implies.
  double stiff_draws = 0;
  double expected_stiff_draws = 0;
  bool has_fixed_step = false;
  bool has_dense_metric = false;
  std::optional<ProgramTraits> program;
};

struct Verdict {
  bool converged = false;
  std::vector<std::string> warnings;  // a converged run may have some too

  // For a run that has not converged: about how many draws per chain, in all, should settle it. Empty
  // where more draws cannot help.
  std::optional<std::size_t> draws_needed;
};

// The chains must agree about every variable. Only parameters must reach the target ESS.
Verdict judge(std::span<const NamedSummary> variables, const RunEvidence& run);

// Whether `count` divergences fail a run even though its step is stable. `draws` counts all chains, and `ess`
// is the smallest ESS.
bool are_too_many_divergences(std::size_t count, double draws, double ess);

// Returns the share of the posterior in which the step of a run with this ESS may be unstable. Even at four
// sd out, that much mass moves a mean by only an eighth of its Monte Carlo error.
double tolerable_unstable_mass(double ess);

// The energy Bayesian fraction of missing information of each chain, from one variable in host memory.
std::vector<double> e_bfmi(const DrawsView& energy);

}  // namespace warpfrog
