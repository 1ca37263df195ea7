#include "host/inference/verdict/rounding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "host/inference/draws/outputs.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

constexpr std::size_t checked_draws = 512;

// Returns the sd of the log density's rounding error over random draws. A constant error changes nothing.
double rounding_sd(const Model& model, const History& history, const std::string& device) {
  std::mt19937_64 random;
  std::vector<std::vector<double>> points;
  std::vector<double> errors;
  while (points.size() < checked_draws) {
    const std::size_t draw = random() % history.draws(), chain = random() % history.chains;
    points.push_back(point_of(history, draw, chain));
    errors.push_back(history.stats[history.row(draw, chain)].log_density);
  }
  const std::vector<PointDensity> exact = evaluate_density(model, points, device);
  for (std::size_t i = 0; i < checked_draws; ++i) errors[i] -= exact[i].log_density;
  const double mean = std::accumulate(errors.begin(), errors.end(), 0.0) / checked_draws;
  double squares = 0;
  for (const double error : errors) squares += (error - mean) * (error - mean);
  return std::isfinite(squares) ? std::sqrt(squares / checked_draws) : HUGE_VAL;
}

}  // namespace

// A mean moves by its covariance with the error, which is at most its own sd times the error's. A region
// that overflows is never drawn, but shows as divergences.
void judge_rounding(const Model& model, const History& history, SampleResult& result) {
  const double sd = rounding_sd(model, history, result.device);
  const double limit = 1 / std::sqrt(std::max(result.ess_target, 400.0));
  Verdict& verdict = result.verdict;
  if (sd > limit) {
    overrule(
        verdict,
        fmt::format("Single precision is too coarse for this model: it puts errors of {:.2g} into the log "
                    "density, and the limit is {:.2g}. Use {}.",
                    sd, limit, option_with("precision", "double")));
  } else if (!verdict.converged) {
    verdict.warnings.push_back(fmt::format("A number may have overflowed single precision. Try {}.",
                                           option_with("precision", "double")));
  }
}

}  // namespace warpfrog
