#include "diagnostics/sampler_health.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/calibration.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace diagnostics {
namespace {

// Divergences are also limited per ESS, since a slow chain seldom reaches the region where it diverges.
constexpr double tolerable_divergences_per_draw = 1e-3;
constexpr double tolerable_divergences_per_ess = 1e-2;

// A step may exceed the measured stable step by this factor, since that has a margin and some error.
constexpr double tolerable_step_excess = 1.45;

// The mass of a stiff tail is known only roughly, and a few draws may be missing by chance.
constexpr double least_share_of_stiff_draws = 0.35, fewest_expected_stiff_draws = 8;

constexpr double notable_depth_rate = 0.01;

double tolerable_divergences(double draws, double ess) {
  return std::min(tolerable_divergences_per_draw * draws, tolerable_divergences_per_ess * ess);
}

double total_draws(const RunEvidence& run) { return static_cast<double>(run.chains * run.draws); }

// The non-centred form is advised only for parameters that are written in the centred form.
std::string reparameterising_advice(const RunEvidence& run) {
  if (!run.program) return "Reparameterise the model, or give its scales tighter priors.";
  if (run.program->centred.empty())
    return "Look for a scale or a correlation that the data leave nearly free, and give it a tighter prior.";
  std::vector<Finding> names;
  for (const std::string& name : run.program->centred) names.push_back({name});
  return fmt::format("Write {} in the non-centred form.", list_worst(names));
}

void judge_divergences(const RunEvidence& run, double ess, Findings& findings) {
  const auto count = static_cast<double>(run.divergences);
  const std::string facts = fmt::format("{} of {:.0f} draws ({:.2g}%) diverged", run.divergences,
                                        total_draws(run), 100 * count / total_draws(run));
  const double shortest_excess = std::ldexp(run.step_excess.value_or(0), -run.max_halvings);
  if (shortest_excess > tolerable_step_excess) {
    findings.fail(fmt::format("{} {:.2g} times too long for part of the posterior, such as the neck of a "
                              "funnel. The chains miss that part, which biases the results. {} Or {}.",
                              run.divergences > 0 ? facts + ", and the step is" : "The step is",
                              shortest_excess, reparameterising_advice(run), smaller_step_advice(run)),
                  0);
  } else if (are_too_many_divergences(run.divergences, total_draws(run), ess)) {
    const double tolerable = tolerable_divergences(total_draws(run), ess);
    const bool may_be_chance = count <= tolerable + 6 * std::sqrt(tolerable) + 3;
    const bool is_stable = run.step_excess && *run.step_excess <= tolerable_step_excess;
    const std::string advice =
        is_stable ? "The step is short enough, so look for a jump in the density, or for values at "
                    "which it is rejected although the declared bounds allow them."
                  : fmt::format("{} Or {}.", reparameterising_advice(run), smaller_step_advice(run));
    findings.fail(fmt::format("{}, so part of the posterior may be missed. {}", facts, advice),
                  may_be_chance ? 2 : never);
  } else if (run.expected_stiff_draws >= fewest_expected_stiff_draws &&
             run.stiff_draws < least_share_of_stiff_draws * run.expected_stiff_draws) {
    findings.fail(
        fmt::format("The chains seldom reach a narrow part of the posterior, which has {:.0f} draws where "
                    "its mass calls for about {:.0f}. Take more draws. {}",
                    run.stiff_draws, run.expected_stiff_draws, reparameterising_advice(run)),
        1.5);
  } else if (run.divergences > 0 && !run.step_excess) {
    findings.fail(
        fmt::format("{}. Even a few can stand for a large part of the posterior that is missed, and "
                    "the draws alone cannot rule that out. Sample again with smaller steps.",
                    facts),
        0);
  } else if (run.divergences > 0) {
    findings.warn(
        fmt::format("{}. A probe with smaller steps found that the step is stable in about {:.4g}% of "
                    "the posterior or more, so they do not bias the results.",
                    facts, std::floor(1e4 * (1 - tolerable_unstable_mass(run.ess_target))) / 100));
  }
}

// Among many short chains a few have a low E-BFMI by chance, so a run fails only if a quarter do.
void judge_energy(const RunEvidence& run, Findings& findings) {
  const std::size_t low = std::ranges::count_if(run.e_bfmi, [](double x) { return x < low_e_bfmi; });
  if (low == 0 || 4 * low < run.e_bfmi.size()) return;
  findings.fail(
      fmt::format("E-BFMI is below {} in {} of {} chains, so they may not have explored the tails or "
                  "the neck of a funnel. {}",
                  low_e_bfmi, low, run.e_bfmi.size(), reparameterising_advice(run)),
      0);
}

// Reaching the maximum depth only warns: it costs time, and the ESS shows any harm beyond that.
void judge_depth(const RunEvidence& run, Findings& findings) {
  const double rate = static_cast<double>(run.max_depth_hits) / total_draws(run);
  if (rate <= notable_depth_rate) return;
  findings.warn(fmt::format(
      "{:.0f}% of the draws reached the maximum tree depth, which slows mixing. Raise {}, {}or look for "
      "parameters that the data cannot tell apart.",
      100 * rate, option_name("max_depth"),
      run.has_dense_metric ? "" : fmt::format("try {}, ", option_with("metric", "dense"))));
}

}  // namespace

void judge_sampler(const RunEvidence& run, double ess, Findings& findings) {
  judge_divergences(run, std::max(ess, run.ess_target), findings);
  judge_energy(run, findings);
  judge_depth(run, findings);
}

std::string smaller_step_advice(const RunEvidence& run) {
  if (run.has_walkers) return "use more " + option_name("chains");
  return run.has_fixed_step ? "lower " + option_name("step_size") : "raise " + option_name("target_accept");
}

}  // namespace diagnostics

// The limit allows for the Poisson noise of the count.
bool are_too_many_divergences(std::size_t count, double draws, double ess) {
  const double tolerable = diagnostics::tolerable_divergences(draws, ess);
  return static_cast<double>(count) > tolerable + 2 * std::sqrt(tolerable) + 1;
}

double tolerable_unstable_mass(double ess) { return 1 / (32 * std::sqrt(std::max(ess, 1000.0))); }

// Betancourt (2016), "Diagnosing suboptimal cotangent disintegrations in Hamiltonian Monte Carlo".
std::vector<double> e_bfmi(const DrawsView& energy) {
  std::vector<double> fractions(energy.chains);
  for (std::size_t chain = 0; chain < energy.chains; ++chain) {
    const auto at = [&](std::size_t draw) {
      return energy.data[chain * energy.chain_stride + draw * energy.draw_stride];
    };
    double mean = 0;
    for (std::size_t draw = 0; draw < energy.draws; ++draw) mean += at(draw);
    mean /= static_cast<double>(energy.draws);
    double jumps = 0;
    double deviations = 0;
    for (std::size_t draw = 0; draw < energy.draws; ++draw) {
      if (draw > 0) jumps += std::pow(at(draw) - at(draw - 1), 2);
      deviations += std::pow(at(draw) - mean, 2);
    }
    fractions[chain] = jumps / deviations;
  }
  return fractions;
}

}  // namespace warpfrog
