#include "diagnostics/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "diagnostics/calibration.hpp"
#include "diagnostics/sampler_health.hpp"
#include "host/support/option_text.hpp"
#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

using diagnostics::Calibration, diagnostics::Finding, diagnostics::Findings, diagnostics::never;

constexpr std::size_t min_draws = 20;  // shorter chains cannot show their own autocorrelation

// Even if chance explains it, an R-hat above the cap means that the chains are too short to show that each
// has mixed. The log density mixes slowly in many dimensions, a rare label's R-hat is erratic, and derived
// quantities may be very many, so those get the looser cap.
constexpr double rhat_cap = 1.05;
constexpr double loose_rhat_cap = 1.1;

constexpr double notable_derived_rhat = 1.03;

// A chain whose mean is this many standard deviations out hardly overlaps with the others.
constexpr double far_offset = 2;

// No parameter of a proper posterior is this large in practice.
constexpr double runaway_size = 1e100;

bool is_constant(const Summary& summary) { return summary.sd == 0; }

double rhat_of(const Mixing& mixing) { return std::fmax(mixing.location.rhat, mixing.scale.rhat); }

// The tests of each variable's chains. Parameters and derived quantities each have their own allowance for
// false alarms, so that many outputs do not blunt the tests of the parameters.
class Judge {
 public:
  Judge(const RunEvidence& run, std::size_t parameters, std::size_t derived)
      : run_(run),
        draws_(static_cast<double>(run.draws)),
        for_parameters_(parameters + 1, run.chains, run.draws),
        for_derived_(derived + 1, run.chains, run.draws) {}

  void examine_parameter(std::string_view name, const Summary& summary) {
    if (is_constant(summary)) {
      // Constraints fix some elements at 0 or 1, as in a Cholesky factor.
      if (!summary.mixing.discrete) frozen_.push_back({name, never, "in any chain", never});
    } else if (examine_chains(name, summary, summary.mixing.discrete ? loose_rhat_cap : rhat_cap)) {
      examine_ess(name, summary);
    }
  }

  void examine_log_density(const Summary& summary) {
    if (!is_constant(summary)) examine_chains("the log density", summary, loose_rhat_cap);
  }

  // A derived quantity may be infinite, hold one value for long, or vary only by rounding, and none of that
  // is a fault. Its means may be far from normal, so it is tested only if the chains differ by much.
  void examine_derived(std::string_view name, const Summary& summary) {
    const Mixing& mixing = summary.mixing;
    if (summary.sd <= 1e-13 * std::abs(summary.mean)) return;
    const double chance = for_derived_.rhat_limit({.autocorrelation_time = 2});
    const double cap = std::max(loose_rhat_cap, chance);
    const bool has_ties = mixing.discrete || mixing.frozen_chains > 0;
    const bool differs = has_ties ? rhat_of(mixing) > cap
                                  : rhat_of(mixing) > std::max(notable_derived_rhat, chance) ||
                                        mixing.location.outlier_offset > far_offset;
    if (differs) examine_mixing(name, mixing, cap, for_derived_);
  }

  double smallest_ess() const { return smallest_ess_; }

  // Reports each problem once, with the variables that show it.
  void report(Findings& findings) const {
    const auto say = [&](const std::vector<Finding>& found, fmt::format_string<std::string> problem,
                         std::string_view advice, std::string_view advice_if_hopeless = "") {
      if (found.empty()) return;
      const double growth = std::ranges::max_element(found, {}, &Finding::growth)->growth;
      findings.fail(fmt::format("{} {}", fmt::format(problem, diagnostics::list_worst(found)),
                                growth == never ? advice_if_hopeless : advice),
                    growth);
    };
    const std::string remedy = diagnostics::smaller_step_advice(run_), warmup = option_name("warmup");
    const std::string restart = fmt::format("try a longer {} or a smaller {}", warmup, option_name("init"));
    const bool has_proper_priors = run_.program && run_.program->improper.empty();
    say(not_finite_, "Some draws are infinite or NaN for {}.", "",
        has_proper_priors ? "Give it a prior with lighter tails."
                          : "The posterior may be improper: give every parameter a proper prior.");
    say(frozen_, "There was no movement of {}.", fmt::format("Run longer, or {}.", remedy),
        fmt::format("The sampler cannot take a step there: look for a discontinuity or an undeclared "
                    "constraint, and {}.",
                    restart));
    say(disagreeing_, "The chains disagree about {}.",
        fmt::format("Run longer, with a longer {} too.", warmup),
        "More draws are unlikely to help: the posterior may have several modes, or the model may not be "
        "identified. Compare the chains, then add constraints or stronger priors.");
    say(outlying_, "A chain stands apart from the rest in {}.",
        fmt::format("It may be on a long excursion: run longer, or {}.", remedy),
        "It is stuck, perhaps in a mode that holds real mass. Look at that chain before you trust the "
        "others.");
    say(drifting_, "The chains are still drifting in {}.", fmt::format("Use a longer {}.", warmup));
    say(short_, "The chains are too short to show that each has mixed in {}.",
        "Take more draws per chain, with fewer chains if need be.");
    say(imprecise_, "There are too few effective draws of {}.",
        fmt::format("The target is {:.0f}: take more draws, or reparameterise the model.", run_.ess_target));
  }

 private:
  // Returns whether an ESS would still mean anything.
  bool examine_chains(std::string_view name, const Summary& summary, double cap) {
    const Mixing& mixing = summary.mixing;
    if (!std::isfinite(summary.mean)) {
      not_finite_.push_back({name, 0, "", never});
      return false;
    }
    if (mixing.frozen_chains > 0 && !mixing.discrete) {
      const bool hopeless = mixing.frozen_chains == run_.chains || run_.draws >= 500;
      frozen_.push_back({name, static_cast<double>(mixing.frozen_chains),
                         fmt::format("in {} of {} chains", mixing.frozen_chains, run_.chains),
                         hopeless ? never : 2});
      return false;
    }
    return examine_mixing(name, mixing, cap, for_parameters_);
  }

  // Returns whether the chains agree.
  bool examine_mixing(std::string_view name, const Mixing& mixing, double cap,
                      const Calibration& calibration) {
    const double rhat = rhat_of(mixing);
    // The means of a rare label are far from normal, so the calibration does not hold for them.
    if ((!mixing.discrete || rhat > cap) &&
        (examine_agreement(name, mixing.location, "", calibration) ||
         examine_agreement(name, mixing.scale, "the spread of ", calibration))) {
      return false;
    }
    if (rhat > cap) {
      const double growth = 1.2 * (rhat * rhat - 1) / (cap * cap - 1);
      short_.push_back({name, rhat, fmt::format("R-hat {:.3f}", rhat), std::min(growth, 8.0)});
    }
    return true;
  }

  // Records only the most telling fault, and returns whether it found one.
  bool examine_agreement(std::string_view name, const Agreement& agreement, std::string_view aspect,
                         const Calibration& calibration) {
    const double drift = std::abs(agreement.drift);
    const bool disagree = agreement.rhat > calibration.rhat_limit(agreement);
    // Among few chains, the farthest alone can account for the variance between them.
    const double share =
        agreement.outlier_offset * agreement.outlier_offset / static_cast<double>(run_.chains);
    const bool alone = run_.chains > 2 && (!disagree || share > (agreement.rhat * agreement.rhat - 1) / 2);
    if (drift > calibration.drift_limit(agreement) && (!disagree || drift > agreement.outlier_offset / 2)) {
      drifting_.push_back({name, drift, fmt::format("{}the draws moved by {:.2g} sd", aspect, drift), 2});
    } else if (alone && agreement.outlier_offset > calibration.outlier_limit(agreement)) {
      outlying_.push_back({name, agreement.outlier_offset,
                           fmt::format("{}chain {}", aspect, agreement.outlier_chain + 1),
                           growth_for(agreement, agreement.outlier_offset > far_offset)});
    } else if (disagree) {
      disagreeing_.push_back({name, agreement.rhat, fmt::format("R-hat {:.3f}", agreement.rhat),
                              growth_for(agreement, agreement.rhat > 1.2)});
    } else {
      return false;
    }
    return true;
  }

  // Chains that stay apart for hundreds of their own autocorrelation times are not about to meet.
  double growth_for(const Agreement& agreement, bool far_apart) const {
    const double patience = far_apart ? 400 : 4000;
    return draws_ >= patience * std::fmax(agreement.autocorrelation_time, 1) ? never : 2;
  }

  void examine_ess(std::string_view name, const Summary& summary) {
    const double ess = std::fmin(summary.ess_bulk, summary.ess_tail);
    smallest_ess_ = std::fmin(smallest_ess_, ess);
    if (!(ess < run_.ess_target)) return;
    imprecise_.push_back(
        {name, -ess, fmt::format("{} ESS {:.0f}", ess == summary.ess_bulk ? "bulk" : "tail", std::floor(ess)),
         1.1 * run_.ess_target / ess});
  }

  const RunEvidence& run_;
  double draws_;
  Calibration for_parameters_, for_derived_;
  std::vector<Finding> not_finite_, frozen_, disagreeing_, outlying_, drifting_, short_, imprecise_;
  double smallest_ess_ = HUGE_VAL;
};

// Warns of improper priors as a likely cause. It fails no run, since the other tests already do.
void report_improper(std::span<const NamedSummary> variables, const RunEvidence& run, Findings& findings) {
  if (!run.program) return;
  std::vector<Finding> drifting;
  for (const auto& [name, is_parameter, summary] : variables) {
    const bool drifts = rhat_of(summary.mixing) > loose_rhat_cap || !(std::abs(summary.mean) < runaway_size);
    if (!is_parameter || !drifts) continue;
    if (std::ranges::count(run.program->improper, name.substr(0, name.find('['))) > 0)
      drifting.push_back({name, std::fmin(std::abs(summary.mean), HUGE_VAL)});
  }
  if (drifting.empty()) return;
  findings.warn(
      fmt::format("There is no proper prior on {}, and the chains do not settle there. The posterior "
                  "may be improper, with no answer to find: add a prior.",
                  diagnostics::list_worst(drifting)));
}

void report_undefined(std::span<const NamedSummary> variables, Findings& findings) {
  std::vector<Finding> undefined_ones;
  for (const NamedSummary& variable : variables) {
    if (!variable.is_parameter && std::isnan(variable.summary.q50)) undefined_ones.push_back({variable.name});
  }
  if (undefined_ones.empty()) return;
  findings.warn(
      fmt::format("Some draws are NaN for {}, so there is no summary. Check that the program sets each in "
                  "every draw, with valid arguments.",
                  diagnostics::list_worst(undefined_ones)));
}

}  // namespace

Verdict judge(std::span<const NamedSummary> variables, const RunEvidence& run) {
  std::size_t parameters = 0;
  std::size_t constants = 0;
  for (const NamedSummary& variable : variables) {
    parameters += variable.is_parameter;
    constants += variable.is_parameter && is_constant(variable.summary);
  }
  if (run.chains == 0 || (parameters > 0 && run.draws < min_draws)) {
    return {.warnings = {fmt::format("Chains of {} are too short to judge. Take at least {} draws per chain.",
                                     counted(run.draws, "draw"), min_draws)},
            .draws_needed = min_draws};
  }

  Findings findings;
  Judge judge(run, parameters - constants, variables.size() - parameters);
  if (parameters > 0 && constants == parameters && !run.has_only_integers) {
    findings.fail(
        fmt::format("No parameter ever moved. Look for a discontinuity or an undeclared constraint at "
                    "the starting point, and try another {} or a smaller {}.",
                    option_name("init"), option_name("step_size")),
        never);
  } else if (parameters > constants) {
    for (const auto& [name, is_parameter, summary] : variables)
      is_parameter ? judge.examine_parameter(name, summary) : judge.examine_derived(name, summary);
    if (run.log_density) judge.examine_log_density(*run.log_density);
    report_improper(variables, run, findings);
    judge.report(findings);
  }
  diagnostics::judge_sampler(run, judge.smallest_ess(), findings);
  report_undefined(variables, findings);
  return std::move(findings).conclude(run.draws);
}

}  // namespace warpfrog
