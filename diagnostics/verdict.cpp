#include "diagnostics/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "diagnostics/calibration.hpp"
#include "host/support/wording.hpp"

namespace warpfrog {
namespace {

using diagnostics::Calibration;
using diagnostics::low_e_bfmi;

constexpr std::size_t min_draws = 20;  // shorter chains cannot show their own autocorrelation
constexpr double never = HUGE_VAL;     // the growth of a run that more draws cannot mend

// Whatever chance explains, chains with a larger R-hat are too short to show that each has mixed. The log
// density mixes slowly in many dimensions, and a rare label's R-hat is erratic, so those two get the looser
// cap.
constexpr double rhat_cap = 1.05;
constexpr double loose_rhat_cap = 1.1;

// A slow chain meets the region where it diverges seldom, so its draws flatter the rate.
constexpr double tolerable_divergences_per_draw = 1e-3;
constexpr double tolerable_divergences_per_ess = 1e-2;

constexpr double notable_depth_rate = 0.01;

// One variable's failure of one test.
struct Finding {
  std::string_view name;
  double severity;
  std::string detail;
  double growth;  // the factor by which the run should grow
};

// "a (detail), b (detail), c (detail) and 5 more", worst first.
std::string list_worst(std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  const std::size_t shown = std::min<std::size_t>(findings.size(), 3);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) text += i + 1 == findings.size() ? " and " : ", ";
    text += findings[i].name;
    if (!findings[i].detail.empty()) text += fmt::format(" ({})", findings[i].detail);
  }
  if (findings.size() > shown) text += fmt::format(" and {} more", findings.size() - shown);
  return text;
}

double tolerable_divergences(double draws, double ess) {
  return std::min(tolerable_divergences_per_draw * draws, tolerable_divergences_per_ess * ess);
}

bool is_constant(const Summary& summary) { return summary.sd == 0; }

class Judge {
 public:
  Judge(const RunEvidence& run, std::size_t variables)
      : run_(run), draws_(static_cast<double>(run.draws)), calibration_(variables, run.chains, run.draws) {}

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

  // Each problem is said once, with the variables that show it.
  void report_variables() {
    const std::string remedy = run_.has_walkers ? "use more --chains." : "raise --target-accept.";
    report(not_finite_, "Some draws are infinite or NaN for {}.", "",
           "The posterior may be improper: give every parameter a proper prior.");
    report(frozen_, "There was no movement of {}.", "Run longer, or " + remedy,
           "The sampler cannot take a step there: look for a discontinuity or an undeclared constraint, and "
           "try a longer --warmup or a smaller --init.");
    report(disagreeing_, "The chains disagree about {}.", "Run longer, with a longer --warmup too.",
           "More draws are unlikely to help: the posterior may have several modes, or the model may not be "
           "identified. Compare the chains, then add constraints or stronger priors.");
    report(
        outlying_, "A chain stands apart from the rest in {}.",
        "It may be on a long excursion: run longer, or " + remedy,
        "It is stuck, perhaps in a minor mode: try a longer --warmup or a smaller --init, and look at that "
        "chain before you trust the others.");
    report(drifting_, "The chains are still drifting in {}.", "Use a longer --warmup.", "");
    report(short_, "The chains are too short to show that each has mixed in {}.",
           "Take more draws per chain, with fewer chains if need be.", "");
    report(
        imprecise_, "There are too few effective draws of {}.",
        fmt::format("The target is {:.0f}: take more draws, or reparameterise the model.", run_.ess_target),
        "");
  }

  // A rate, since a long enough run of almost any model has some. Counts are allowed their Poisson noise.
  void report_divergences() {
    if (run_.divergences == 0) return;
    const auto count = static_cast<double>(run_.divergences);
    const double ess = std::max(smallest_ess_, run_.ess_target);
    const std::string facts = fmt::format("{} of {:.0f} draws ({:.2g}%) diverged", run_.divergences,
                                          total_draws(), 100 * count / total_draws());
    // A chain seldom gets near the neck of a funnel, so there even a few divergences stand for much missed
    // mass.
    if (has_low_e_bfmi()) {
      fail(facts +
               ", and E-BFMI is low. Together they suggest a funnel whose neck is missed, which biases the "
               "results. Reparameterise: a hierarchical model often needs the non-centred form.",
           never);
    } else if (are_too_many_divergences(run_.divergences, total_draws(), ess)) {
      const double tolerable = tolerable_divergences(total_draws(), ess);
      const bool may_be_chance = count <= tolerable + 6 * std::sqrt(tolerable) + 3;
      fail(facts +
               ", so part of the posterior may be missed. Raise --target-accept; if they remain, "
               "reparameterise (a hierarchical model often needs the non-centred form).",
           may_be_chance ? 2 : never);
    } else {
      warn(facts + ", which is too few to suggest a bias. A higher --target-accept should remove them.");
    }
  }

  // These cost time, but do not by themselves make the answer wrong.
  void report_efficiency() {
    const double depth_rate = static_cast<double>(run_.max_depth_hits) / total_draws();
    if (depth_rate > notable_depth_rate) {
      warn(fmt::format(
          "{:.0f}% of the draws reached the maximum tree depth, which slows mixing. Raise --max-depth, "
          "try --metric dense, or look for parameters that the data cannot tell apart.",
          100 * depth_rate));
    }
    if (has_low_e_bfmi() && run_.divergences == 0) {
      warn(fmt::format(
          "E-BFMI is below {} in {} of {} chains, so the tails are explored slowly, and perhaps not in full. "
          "Reparameterise funnels and heavy tails.",
          low_e_bfmi, chains_with_low_e_bfmi(), run_.e_bfmi.size()));
    }
  }

  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  void fail(std::string warning, double growth) {
    warn(std::move(warning));
    growth_ = std::max(growth_, growth);
  }

  Verdict conclude() && {
    Verdict verdict{.converged = growth_ == 0, .warnings = std::move(warnings_)};
    if (growth_ > 0 && growth_ != never) {
      verdict.draws_needed = 2 * static_cast<std::size_t>(std::ceil(draws_ * std::max(growth_, 1.1) / 2));
    }
    return verdict;
  }

 private:
  double total_draws() const { return draws_ * static_cast<double>(run_.chains); }

  std::size_t chains_with_low_e_bfmi() const {
    return std::count_if(run_.e_bfmi.begin(), run_.e_bfmi.end(), [](double x) { return x < low_e_bfmi; });
  }

  // Among many short chains, a few are low by chance.
  bool has_low_e_bfmi() const {
    return !run_.e_bfmi.empty() && 4 * chains_with_low_e_bfmi() >= run_.e_bfmi.size();
  }

  // Records only the most telling fault. Returns whether an ESS would still mean anything.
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
    const double rhat = std::fmax(mixing.location.rhat, mixing.scale.rhat);
    // The means of a rare label are far from normal, so the calibration does not hold for them.
    if ((!mixing.discrete || rhat > cap) && (examine_agreement(name, mixing.location, "") ||
                                             examine_agreement(name, mixing.scale, "the spread of "))) {
      return false;
    }
    if (rhat > cap) {
      const double growth = 1.2 * (rhat * rhat - 1) / (cap * cap - 1);
      short_.push_back({name, rhat, fmt::format("R-hat {:.3f}", rhat), std::min(growth, 8.0)});
    }
    return true;
  }

  // Returns whether it found a fault.
  bool examine_agreement(std::string_view name, const Agreement& agreement, std::string_view aspect) {
    const double drift = std::abs(agreement.drift);
    const bool disagree = agreement.rhat > calibration_.rhat_limit(agreement);
    // Among few chains, the farthest alone can account for the variance between them.
    const double share =
        agreement.outlier_offset * agreement.outlier_offset / static_cast<double>(run_.chains);
    const bool alone = run_.chains > 2 && (!disagree || share > (agreement.rhat * agreement.rhat - 1) / 2);
    if (drift > calibration_.drift_limit(agreement) && (!disagree || drift > agreement.outlier_offset / 2)) {
      drifting_.push_back({name, drift, fmt::format("{}the draws moved by {:.2g} sd", aspect, drift), 2});
    } else if (alone && agreement.outlier_offset > calibration_.outlier_limit(agreement)) {
      outlying_.push_back({name, agreement.outlier_offset,
                           fmt::format("{}chain {}", aspect, agreement.outlier_chain + 1),
                           growth_for(agreement, agreement.outlier_offset > 2)});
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

  void report(std::vector<Finding>& findings, fmt::format_string<std::string> problem,
              std::string_view advice, std::string_view advice_if_hopeless) {
    if (findings.empty()) return;
    double growth = 0;
    for (const Finding& finding : findings) growth = std::max(growth, finding.growth);
    fail(fmt::format("{} {}", fmt::format(problem, list_worst(findings)),
                     growth == never ? advice_if_hopeless : advice),
         growth);
  }

  const RunEvidence& run_;
  double draws_;
  Calibration calibration_;
  std::vector<Finding> not_finite_, frozen_, disagreeing_, outlying_, drifting_, short_, imprecise_;
  std::vector<std::string> warnings_;
  double smallest_ess_ = HUGE_VAL;
  double growth_ = 0;
};

void report_derived(std::span<const NamedSummary> variables, Judge& judge) {
  std::vector<Finding> not_finite;
  for (const NamedSummary& variable : variables) {
    if (!variable.is_parameter && std::isnan(variable.summary.q50))
      not_finite.push_back({variable.name, 0, "", 0});
  }
  if (not_finite.empty()) return;
  judge.warn(
      fmt::format("Some draws are NaN for {}, so there is no summary. Check that the program sets each in "
                  "every draw, with valid arguments.",
                  list_worst(not_finite)));
}

}  // namespace

bool are_too_many_divergences(std::size_t count, double draws, double ess) {
  const double tolerable = tolerable_divergences(draws, ess);
  return static_cast<double>(count) > tolerable + 2 * std::sqrt(tolerable) + 1;
}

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

  Judge judge(run, parameters - constants + 1);
  if (parameters > 0 && constants == parameters && run.has_only_integers) {
    judge.warn(
        "No parameter ever changed. That is right if the data leave one possibility, but not if a constraint "
        "lets the integers change only together.");
  } else if (parameters > 0 && constants == parameters) {
    judge.fail(
        "No parameter ever moved. Look for a discontinuity or an undeclared constraint at the starting "
        "point, and try another --init or a smaller --step-size.",
        never);
  } else if (parameters > 0) {
    for (const NamedSummary& variable : variables) {
      if (variable.is_parameter) judge.examine_parameter(variable.name, variable.summary);
    }
    if (run.log_density) judge.examine_log_density(*run.log_density);
    judge.report_variables();
  }
  judge.report_divergences();
  judge.report_efficiency();
  report_derived(variables, judge);
  return std::move(judge).conclude();
}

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
