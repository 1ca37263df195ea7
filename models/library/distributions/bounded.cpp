// Distributions on an interval or a circle.
#include "kernels/math/scalar.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

Real beta_log_density(Real y, Real a, Real b) {
  return weighted_log(a - 1, log_chance(y)) + weighted_log(b - 1, log_no_chance(y)) - lbeta(a, b);
}

// The same angle, from -pi to pi.
Real wrapped(Real angle) { return angle - 2 * math::pi * floor(angle / (2 * math::pi) + 0.5); }

}  // namespace

Univariates bounded_distributions() {
  using domains::finite;
  using domains::positive;
  // clang-format off
  return {
    {.name = "uniform", .outcome = domains::number,
     .parameters = {{"the lower bound", finite}, {"the upper bound", finite}},
     .check = [](Real a, Real b) { require_value(b > a, "the upper bound", b, "greater than the lower bound"); },
     .support = [](Real a, Real b) { return Support{a, b}; },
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
       const Real angle = select(abs(y - mu) <= math::pi, y - mu, wrapped(y - mu));
       return log_von_mises_cdf(kappa, mirrored(tail, angle));
     },
     .draw = [](Variates& random, Real mu, Real kappa) {
       return wrapped(mu - math::pi) + math::pi + random.von_mises(kappa);
     }},
  };
  // clang-format on
}

}  // namespace warpfrog
