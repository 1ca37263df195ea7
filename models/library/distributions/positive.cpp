// Distributions on a half line.
#include "kernels/math/scalar.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

constexpr Parameter shape{"the shape", domains::positive};
constexpr Parameter scale{"the scale", domains::positive};
constexpr Parameter rate{"the rate", domains::positive};
constexpr Parameter degrees{"the number of degrees of freedom", domains::positive};

constexpr OutcomeRange above_zero{domains::smallest};

Real gamma_log_density(Real y, Real alpha, Real beta) {
  return weighted_log(alpha - 1, log(y)) - beta * y + (alpha * log(beta) - lgamma(alpha));
}

Real inv_gamma_log_density(Real y, Real alpha, Real beta) {
  return (alpha * log(beta) - lgamma(alpha)) - (alpha + 1) * log(y) - beta * inv(y);
}

Real inv_gamma_log_tail(Tail tail, Real y, Real alpha, Real beta) {
  return log_gamma_tail(opposite(tail), alpha, beta * inv(y));
}

// Returns alpha log(y / sigma), from which the power laws follow without calling pow().
Real log_power(Real y, Real alpha, Real sigma) { return alpha * (log(y) - log(sigma)); }

}  // namespace

Univariates positive_distributions() {
  using domains::non_negative;
  using domains::number;
  using domains::positive;
  // clang-format off
  return {
    {.name = "lognormal", .outcome = non_negative, .parameters = {{"the location", domains::finite}, scale},
     .support = [](Real, Real) { return above_zero; },
     .log_density = [](Real y, Real mu, Real sigma) {
       const Real log_y = log(y);
       return -0.5 * square(standardise(log_y, mu, sigma)) - log(sigma) - (log_y + math::half_log_two_pi);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma) {
       return log_normal_cdf(mirrored(tail, standardise(log(y), mu, sigma)));
     },
     .draw = [](Variates& random, Real mu, Real sigma) { return exp(mu + sigma * random.normal()); }},

    {.name = "exponential", .outcome = non_negative, .parameters = {rate},
     .log_density = [](Real y, Real beta) { return log(beta) - beta * y; },
     .log_tail = [](Tail tail, Real y, Real beta) { return from_tail(tail, Tail::upper, -beta * y); },
     .draw = [](Variates& random, Real beta) { return random.exponential() / beta; }},

    {.name = "gamma", .outcome = positive, .parameters = {shape, rate},
     .log_density = gamma_log_density,
     .log_tail = [](Tail tail, Real y, Real alpha, Real beta) { return log_gamma_tail(tail, alpha, beta * y); },
     .draw = [](Variates& random, Real alpha, Real beta) { return random.gamma(alpha) / beta; }},

    {.name = "chi_square", .outcome = non_negative, .parameters = {degrees},
     .log_density = [](Real y, Real nu) { return gamma_log_density(y, 0.5 * nu, 0.5); },
     .log_tail = [](Tail tail, Real y, Real nu) { return log_gamma_tail(tail, 0.5 * nu, 0.5 * y); },
     .draw = [](Variates& random, Real nu) { return random.chi_square(nu); }},

    {.name = "inv_gamma", .outcome = number, .parameters = {shape, scale},
     .support = [](Real, Real) { return above_zero; },
     .log_density = inv_gamma_log_density,
     .log_tail = inv_gamma_log_tail,
     .draw = [](Variates& random, Real alpha, Real beta) { return beta / random.gamma(alpha); }},

    {.name = "inv_chi_square", .outcome = number, .parameters = {degrees},
     .support = [](Real) { return above_zero; },
     .log_density = [](Real y, Real nu) { return inv_gamma_log_density(y, 0.5 * nu, 0.5); },
     .log_tail = [](Tail tail, Real y, Real nu) { return inv_gamma_log_tail(tail, y, 0.5 * nu, 0.5); },
     .draw = [](Variates& random, Real nu) { return inv(random.chi_square(nu)); }},

    {.name = "scaled_inv_chi_square", .outcome = number, .parameters = {degrees, scale},
     .support = [](Real, Real) { return above_zero; },
     .log_density = [](Real y, Real nu, Real s) { return inv_gamma_log_density(y, 0.5 * nu, 0.5 * nu * square(s)); },
     .log_tail = [](Tail tail, Real y, Real nu, Real s) {
       return inv_gamma_log_tail(tail, y, 0.5 * nu, 0.5 * nu * square(s));
     },
     .draw = [](Variates& random, Real nu, Real s) { return nu * square(s) / random.chi_square(nu); }},

    {.name = "weibull", .outcome = domains::finite, .parameters = {shape, scale},
     .support = [](Real, Real) { return OutcomeRange{0}; },
     .log_density = [](Real y, Real alpha, Real sigma) {
       const Real log_y = log(y);
       const Real power = log_power(y, alpha, sigma);
       const Real inside = power - exp(power) + log(alpha) - log_y;
       if (!y.is_known() || y.value() != 0) return inside;
       return select(alpha == 1, -log(sigma), (alpha - 1) * log_y);
     },
     .log_tail = [](Tail tail, Real y, Real alpha, Real sigma) {
       return from_log_hazard(tail, Tail::upper, log_power(y, alpha, sigma));
     },
     .draw = [](Variates& random, Real alpha, Real sigma) { return sigma * exp(log(random.exponential()) / alpha); }},

    {.name = "frechet", .outcome = positive, .parameters = {shape, scale},
     .log_density = [](Real y, Real alpha, Real sigma) {
       const Real power = -log_power(y, alpha, sigma);
       return power - exp(power) + log(alpha) - log(y);
     },
     .log_tail = [](Tail tail, Real y, Real alpha, Real sigma) {
       return from_log_hazard(tail, Tail::lower, -log_power(y, alpha, sigma));
     },
     .draw = [](Variates& random, Real alpha, Real sigma) { return sigma * exp(-log(random.exponential()) / alpha); }},

    {.name = "loglogistic", .outcome = positive, .parameters = {scale, shape},
     .log_density = [](Real y, Real alpha, Real beta) {
       const Real power = log_power(y, beta, alpha);
       return power - 2 * log1p_exp(power) + log(beta) - log(y);
     },
     .log_tail = [](Tail tail, Real y, Real alpha, Real beta) {
       return log_inv_logit(mirrored(tail, log_power(y, beta, alpha)));
     },
     .draw = [](Variates& random, Real alpha, Real beta) { return alpha * exp(random.logistic() / beta); }},

    {.name = "rayleigh", .outcome = positive, .parameters = {scale},
     .log_density = [](Real y, Real sigma) {
       return log(y) - 2 * log(sigma) - 0.5 * square(standardise(y, 0, sigma));
     },
     .log_tail = [](Tail tail, Real y, Real sigma) {
       return from_tail(tail, Tail::upper, -0.5 * square(standardise(y, 0, sigma)));
     },
     .draw = [](Variates& random, Real sigma) { return sigma * sqrt(2 * random.exponential()); }},

    {.name = "pareto", .outcome = number, .parameters = {{"the minimum", positive}, shape},
     .support = [](Real minimum, Real) { return OutcomeRange{minimum}; },
     .log_density = [](Real y, Real minimum, Real alpha) { return log(alpha) - log(y) - log_power(y, alpha, minimum); },
     .log_tail = [](Tail tail, Real y, Real minimum, Real alpha) {
       return from_tail(tail, Tail::upper, -log_power(y, alpha, minimum));
     },
     .draw = [](Variates& random, Real minimum, Real alpha) { return minimum * exp(random.exponential() / alpha); }},

    {.name = "pareto_type_2", .outcome = number, .parameters = {{"the location", domains::finite}, scale, shape},
     .support = [](Real mu, Real, Real) { return OutcomeRange{mu}; },
     .log_density = [](Real y, Real mu, Real lambda, Real alpha) {
       require_value(y >= mu, "the outcome", y, "at least the location");
       return (log(alpha) - log(lambda)) - (alpha + 1) * log1p(standardise(y, mu, lambda));
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real lambda, Real alpha) {
       return from_tail(tail, Tail::upper, -alpha * log1p(standardise(y, mu, lambda)));
     },
     .draw = [](Variates& random, Real mu, Real lambda, Real alpha) {
       return mu + lambda * expm1(random.exponential() / alpha);
     }},
  };
  // clang-format on
}

}  // namespace warpfrog
