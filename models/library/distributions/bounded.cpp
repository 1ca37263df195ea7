// Distributions on an interval or a circle.
#include "kernels/math/scalar.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

Real beta_log_density(Real y, Real a, Real b) {
  return weighted_log(a - 1, log_chance(y)) + weighted_log(b - 1, log_no_chance(y)) - lbeta(a, b);
}

// Wraps an angle into the range from -pi to pi.
Real wrapped(Real angle) { return angle - 2 * math::pi * floor(angle / (2 * math::pi) + 0.5); }

// The log probability of the arc from -pi to y, wherever the location is.
Real von_mises_log_cdf(Real y, Real mu, Real kappa) {
  constexpr double nudge = 1e-15;
  // Angles are measured from the location, and kept off its antipode, where a log probability has no slope.
  const auto from_location = [&](Real angle) {
    const Real x = wrapped(angle - mu);
    return x + select(x <= -math::pi, nudge, select(x >= math::pi, -nudge, 0));
  };
  const Real start = from_location(-math::pi), end = from_location(y);
  const Real passes_antipode = end < start, is_above = !passes_antipode && start > 0;
  // Each probability is taken from the smaller tail, so that their difference keeps its digits.
  const Real first = log_von_mises_cdf(kappa, select(passes_antipode || is_above, -start, start));
  const Real second = log_von_mises_cdf(kappa, select(is_above, -end, end));
  const Real inside = select(passes_antipode, log_sum_exp(first, second),
                             log_diff_exp(select(is_above, first, second), select(is_above, second, first)));
  return select(y <= -math::pi, negative_infinity, select(y >= math::pi, 0, inside));
}

}  // namespace

Univariates bounded_distributions() {
  using domains::finite;
  using domains::positive;
  // clang-format off
  return {
    {.name = "uniform", .outcome = domains::number,
     .parameters = {{"the lower bound", finite}, {"the upper bound", finite}},
     .check = [](Real a, Real b) { require_value(b > a, "the upper bound", b, "greater than the lower bound"); },
     .support = [](Real a, Real b) { return OutcomeRange{a, b}; },
     .log_density = [](Real, Real a, Real b) { return -log(b - a); },
     .log_tail = [](Tail tail, Real y, Real a, Real b) { return log((tail == Tail::lower ? y - a : b - y) / (b - a)); },
     .draw = [](Variates& random, Real a, Real b) { return a + (b - a) * random.uniform(); }},

    {.name = "beta", .outcome = domains::probability,
     .parameters = {{"the first shape", positive}, {"the second shape", positive}},
     .log_density = beta_log_density,
     .log_tail = [](Tail tail, Real y, Real a, Real b) { return log_beta_tail(tail, a, b, log_odds(y)); },
     .draw = [](Variates& random, Real a, Real b) { return inv_logit(random.beta_logit(a, b)); }},

    {.name = "beta_proportion", .outcome = domains::probability,
     .parameters = {{"the mean", domains::proportion}, {"the precision", positive}},
     .log_density = [](Real y, Real mu, Real kappa) { return beta_log_density(y, mu * kappa, (1 - mu) * kappa); },
     .log_tail = [](Tail tail, Real y, Real mu, Real kappa) {
       return log_beta_tail(tail, mu * kappa, (1 - mu) * kappa, log_odds(y));
     },
     .draw = [](Variates& random, Real mu, Real kappa) {
       return inv_logit(random.beta_logit(mu * kappa, (1 - mu) * kappa));
     }},

    // As in Stan, the distribution function starts opposite the location, and draws centre on it modulo 2 pi.
    {.name = "von_mises", .outcome = finite,
     .parameters = {{"the location", finite}, {"the concentration", domains::finite_non_negative}},
     .log_density = [](Real y, Real mu, Real kappa) { return log_von_mises_density(kappa, y - mu); },
     .log_tail = [](Tail tail, Real y, Real mu, Real kappa) {
       return von_mises_log_cdf(mirrored(tail, y), mirrored(tail, mu), kappa);
     },
     .draw = [](Variates& random, Real mu, Real kappa) {
       return wrapped(mu - math::pi) + math::pi + random.von_mises(kappa);
     }},
  };
  // clang-format on
}

}  // namespace warpfrog
