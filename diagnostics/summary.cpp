#include "diagnostics/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "diagnostics/device_usage.hpp"
#include "diagnostics/systems/entry.hpp"
#include "host/support/error.hpp"
#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t max_draws = (std::size_t{1} << 31) - 1;  // per variable, since sorts count in 32 bits

// A CPU core is fastest with one variable in its cache, but a GPU needs millions of draws to be busy.
std::size_t variables_in_batch(std::size_t draws) {
  constexpr std::size_t draws_in_batch = std::size_t{1} << 23;
  return std::max<std::size_t>(draws_in_batch / std::max<std::size_t>(draws, 1), 1);
}

void check_options(const DrawsView& draws, const SummaryOptions& options) {
  if (!(options.hdi_mass > 0 && options.hdi_mass < 1)) {
    throw UserError(fmt::format("the mass of an HDI must lie between 0 and 1, but is {}", options.hdi_mass));
  }
  if (options.superchains > 0 && draws.chains % options.superchains != 0) {
    throw UserError(fmt::format("{} cannot be cut into {} equal superchains", counted(draws.chains, "chain"),
                                options.superchains));
  }
}

}  // namespace

std::size_t diagnostics::device_batch_size(const DrawsView& draws) {
  return variables_in_batch(draws.chains * draws.draws);
}

std::size_t summary_scratch_bytes(std::size_t variables, std::size_t draws) {
  // This covers the draws, their sorted and transformed copies, two orders, the sort's pairs, and the sums of
  // short chains.
  constexpr std::size_t bytes_for_each_draw = 56;
  const std::size_t normal_scores = 2 * draws * sizeof(double);
  return bytes_for_each_draw * std::min(variables, variables_in_batch(draws)) * draws + normal_scores;
}

void diagnostics::check_size(const DrawsView& draws) {
  if (draws.chains * draws.draws > max_draws) {
    throw UserError(fmt::format("cannot summarise {} chains of {} draws: the limit is {} draws in all",
                                draws.chains, draws.draws, max_draws));
  }
  if (draws.walkers > 0 && draws.chains % draws.walkers != 0) {
    throw UserError(fmt::format("{} chains cannot be cut into ensembles of {}", draws.chains, draws.walkers));
  }
}

bool diagnostics::runs_on_device(const DrawsView& draws, bool use_device) {
  if (draws.memory == Memory::host && !use_device) return false;
  if (can_summarize_on_device()) return true;
  throw std::runtime_error(
      "cannot summarise on a GPU: that needs a CUDA device, a driver as new as this build's toolkit, and "
      "a build made with nvcc");
}

std::vector<Summary> summarize(const DrawsView& draws, const SummaryOptions& options) {
  diagnostics::check_size(draws);
  check_options(draws, options);
  std::vector<Summary> summaries(draws.variables);
  if (draws.variables == 0 || draws.chains == 0 || draws.draws == 0) return summaries;
  if (diagnostics::runs_on_device(draws, options.use_device)) {
    diagnostics::summarize_on_device(draws, options, diagnostics::device_batch_size(draws), summaries);
  } else {
    diagnostics::summarize_on_host(draws, options, 1, summaries);
  }
  return summaries;
}

double rough_ess(const DrawsView& draws) {
  diagnostics::check_size(draws);
  if (draws.variables == 0 || draws.chains == 0 || draws.draws < 6) return undefined;
  std::vector<double> each(draws.variables);
  if (draws.memory == Memory::device) {
    diagnostics::rough_ess_on_device(draws, diagnostics::device_batch_size(draws), each);
  } else {
    diagnostics::rough_ess_on_host(draws, 1, each);
  }
  double smallest = undefined;
  for (const double ess : each) smallest = std::fmin(smallest, ess);
  return smallest;
}

}  // namespace warpfrog
