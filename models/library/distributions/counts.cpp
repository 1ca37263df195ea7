// Distributions of one integer.
#include "kernels/math/dual.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

constexpr Parameter trials{"the number of trials", domains::count};
constexpr Parameter chance{"the chance of success", domains::probability};
constexpr Parameter first_shape{"the first shape", domains::positive};
constexpr Parameter second_shape{"the second shape", domains::positive};
constexpr Parameter precision{"the precision", domains::positive};

// The outcome only sets a sign, so that rows of both outcomes share one loop.
Real bernoulli_logit_log_mass(Real y, Real eta) { return -log1p_exp((1 - 2 * y) * eta); }

Real bernoulli_log_mass(Real y, Real p) {
  if (const auto eta = argument_of("inv_logit", p)) return bernoulli_logit_log_mass(y, *eta);
  return log((1 - y) + (2 * y - 1) * p);
}

Real log_arrangements(Real y, Real n) {
  require_value(y <= n, "the outcome", y, "at most the number of trials");
  return lchoose(n, y);
}

Real binomial_logit_log_mass(Real y, Real n, Real eta) {
  return y * eta - n * log1p_exp(eta) + log_arrangements(y, n);
}

Real binomial_log_mass(Real y, Real n, Real p) {
  if (const auto eta = argument_of("inv_logit", p)) return binomial_logit_log_mass(y, n, *eta);
  return weighted_log(y, log(p)) + weighted_log(n - y, log1m(p)) + log_arrangements(y, n);
}

Real beta_binomial_log_mass(Real y, Real n, Real a, Real b) {
  return log_rising(a, y) + log_rising(b, n - y) - log_rising(a + b, n) + lchoose(n, y);
}

// Returns the log of the sum of the masses up to y, divided by the mass at 0.
Real log_mass_ratios(Real y, Real a, Real b, Real d) {
  static_assert(math::max_terms == 1000000);
  require_value(y <= math::max_terms, "the number of masses to sum", y, "at most 1000000");
  return log_ratio_sum(a, b, 1, d, y);
}

Real beta_binomial_log_cdf(Real y, Real n, Real a, Real b) {
  return fmin(beta_binomial_log_mass(0, n, a, b) + log_mass_ratios(y, -n, a, 1 - n - b), 0);
}

Real poisson_log_log_mass(Real y, Real eta) { return y * eta - exp(eta) - lgamma(y + 1); }

Real poisson_log_mass(Real y, Real rate) {
  if (const auto eta = argument_of("exp", rate)) return poisson_log_log_mass(y, *eta);
  return weighted_log(y, log(rate)) - rate - lgamma(y + 1);
}

// The log mass is the sum of these two. `log_odds` is the log of the mean over the shape.
Real neg_binomial_kernel(Real y, Real shape, Real log_odds) {
  return y * log_odds - (y + shape) * log1p_exp(log_odds);
}

Real neg_binomial_coefficient(Real y, Real shape) { return log_rising(shape, y) - lgamma(y + 1); }

Real neg_binomial_log_tail(Tail tail, Real y, Real shape, Real log_odds) {
  return log_beta_tail(tail, shape, y + 1, -log_odds);
}

Real neg_binomial_draw(Variates& random, Real shape, Real log_odds) {
  return random.poisson(exp(random.log_gamma(shape) + log_odds));
}

Real beta_neg_binomial_log_mass(Real y, Real r, Real a, Real b) {
  return lbeta(y + r, a + b) - lbeta(r, a) + log_rising(b, y) - lgamma(y + 1);
}

// A small upper tail is summed directly, since a complement would lose it. The masses beyond y fall as k^-(a
// + 1). The tail is also P(beta(a, b) < beta(r, y + 1)), whose series falls as k^-(y + 2).
Real beta_neg_binomial_log_tail(Tail tail, Real y, Real r, Real a, Real b) {
  const Real lower = beta_neg_binomial_log_mass(0, r, a, b) + log_mass_ratios(y, r, b, r + a + b);
  const Real is_extreme = lower > -1e-4;
  const Real next = y + 1;
  const auto terms_if = [&](Real chosen) { return select(is_extreme && chosen, positive_infinity, 0); };
  const Real by_masses = beta_neg_binomial_log_mass(next, r, a, b) +
                         log_ratio_sum(r + next, b + next, next + 1, r + a + b + next, terms_if(a > y));
  const Real by_betas = lbeta(r + a, next + b) - lbeta(r, next) - lbeta(a, b) - log(a) +
                        log_ratio_sum(a + b, r + a, a + 1, r + a + b + next, terms_if(a <= y));
  return select(is_extreme, from_tail(tail, Tail::upper, select(a > y, by_masses, by_betas)),
                from_tail(tail, Tail::lower, lower));
}

}  // namespace

Univariates count_distributions() {
  using domains::binary;
  using domains::count;
  using domains::finite;
  using domains::integer;
  using domains::number;
  using domains::positive;
  // clang-format off
  return {
    {.name = "bernoulli", .outcome = binary, .parameters = {chance},
     .log_density = bernoulli_log_mass,
     .log_tail = [](Tail tail, Real, Real p) { return tail == Tail::lower ? log_no_chance(p) : log_chance(p); },
     .draw = [](Variates& random, Real p) { return random.uniform() < p; }},

    {.name = "bernoulli_logit", .outcome = binary, .parameters = {{"the log odds", number}},
     .log_density = bernoulli_logit_log_mass,
     .draw = [](Variates& random, Real eta) { return random.uniform() < inv_logit(eta); }},

    {.name = "binomial", .outcome = count, .parameters = {trials, chance},
     .support = [](Real n, Real) { return OutcomeRange{0, n}; },
     .log_density = binomial_log_mass,
     .log_tail = [](Tail tail, Real y, Real n, Real p) {
       return log_beta_tail(opposite(tail), y + 1, n - y, log_odds(p));
     },
     .draw = [](Variates& random, Real n, Real p) { return random.binomial(n, p); }},

    {.name = "binomial_logit", .outcome = count, .parameters = {trials, {"the log odds", finite}},
     .log_density = binomial_logit_log_mass},

    {.name = "beta_binomial", .outcome = integer, .parameters = {trials, first_shape, second_shape},
     .support = [](Real n, Real, Real) { return OutcomeRange{0, n}; },
     .log_density = beta_binomial_log_mass,
     .log_tail = [](Tail tail, Real y, Real n, Real a, Real b) {
       return tail == Tail::lower ? beta_binomial_log_cdf(y, n, a, b) : beta_binomial_log_cdf(n - y - 1, n, b, a);
     },
     .draw = [](Variates& random, Real n, Real a, Real b) {
       return random.binomial(n, inv_logit(random.beta_logit(a, b)));
     }},

    {.name = "hypergeometric", .outcome = count,
     .parameters = {{"the number of draws", count}, {"the number of successes", count},
                    {"the number of failures", count}},
     .check = [](Real n, Real a, Real b) {
       require_value(n <= a + b, "the number of draws", n, "at most the size of the population");
     },
     .log_density = [](Real y, Real n, Real a, Real b) {
       require_value(y <= fmin(n, a) && n - y <= b, "the outcome", y, "possible for this population");
       return lchoose(a, y) + lchoose(b, n - y) - lchoose(a + b, n);
     },
     .draw = [](Variates& random, Real n, Real a, Real b) { return random.hypergeometric(n, a, b); }},

    {.name = "discrete_range", .outcome = integer,
     .parameters = {{"the lower bound", integer}, {"the upper bound", integer}},
     .check = [](Real a, Real b) { require_value(b >= a, "the upper bound", b, "at least the lower bound"); },
     .support = [](Real a, Real b) { return OutcomeRange{a, b}; },
     .log_density = [](Real, Real a, Real b) { return -log(b - a + 1); },
     .log_tail = [](Tail tail, Real y, Real a, Real b) {
       return log((tail == Tail::lower ? y - a + 1 : b - y) / (b - a + 1));
     },
     .draw = [](Variates& random, Real a, Real b) { return a + floor((b - a + 1) * random.uniform()); }},

    {.name = "poisson", .outcome = count, .parameters = {{"the rate", domains::non_negative}},
     .log_density = poisson_log_mass,
     .log_tail = [](Tail tail, Real y, Real rate) { return log_gamma_tail(opposite(tail), y + 1, rate); },
     .draw = [](Variates& random, Real rate) { return random.poisson(rate); }},

    {.name = "poisson_log", .outcome = count, .parameters = {{"the log rate", number}},
     .log_density = poisson_log_log_mass,
     .draw = [](Variates& random, Real eta) { return random.poisson(exp(eta)); }},

    {.name = "neg_binomial", .outcome = count, .parameters = {{"the shape", positive}, {"the rate", positive}},
     .log_density = [](Real y, Real alpha, Real beta) { return neg_binomial_kernel(y, alpha, -log(beta)); },
     .common_term = [](Real y, Real alpha, Real) { return neg_binomial_coefficient(y, alpha); },
     .log_tail = [](Tail tail, Real y, Real alpha, Real beta) {
       return neg_binomial_log_tail(tail, y, alpha, -log(beta));
     },
     .draw = [](Variates& random, Real alpha, Real beta) { return neg_binomial_draw(random, alpha, -log(beta)); }},

    {.name = "neg_binomial_2", .outcome = count, .parameters = {{"the mean", positive}, precision},
     .log_density = [](Real y, Real mu, Real phi) { return neg_binomial_kernel(y, phi, log(mu) - log(phi)); },
     .common_term = [](Real y, Real, Real phi) { return neg_binomial_coefficient(y, phi); },
     .log_tail = [](Tail tail, Real y, Real mu, Real phi) {
       return neg_binomial_log_tail(tail, y, phi, log(mu) - log(phi));
     },
     .draw = [](Variates& random, Real mu, Real phi) { return neg_binomial_draw(random, phi, log(mu) - log(phi)); }},

    {.name = "neg_binomial_2_log", .outcome = count, .parameters = {{"the log mean", finite}, precision},
     .log_density = [](Real y, Real eta, Real phi) { return neg_binomial_kernel(y, phi, eta - log(phi)); },
     .common_term = [](Real y, Real, Real phi) { return neg_binomial_coefficient(y, phi); },
     .draw = [](Variates& random, Real eta, Real phi) { return neg_binomial_draw(random, phi, eta - log(phi)); }},

    {.name = "beta_neg_binomial", .outcome = count,
     .parameters = {{"the number of successes", positive}, first_shape, second_shape},
     .log_density = beta_neg_binomial_log_mass,
     .log_tail = beta_neg_binomial_log_tail,
     .draw = [](Variates& random, Real r, Real a, Real b) {
       return neg_binomial_draw(random, r, -random.beta_logit(a, b));
     }},

    {.name = "yule_simon", .outcome = domains::positive_count, .parameters = {{"the shape", positive}},
     .log_density = [](Real y, Real alpha) { return log(alpha) + lbeta(y, alpha + 1); },
     .log_tail = [](Tail tail, Real y, Real alpha) {
       return from_tail(tail, Tail::upper, log(y) + lbeta(y, alpha + 1));
     },
     .draw = [](Variates& random, Real alpha) {
       const Real log_failure = log1m_exp(-random.exponential() / alpha);
       return 1 + floor(log(random.uniform()) / log_failure);
     }},
  };
  // clang-format on
}

}  // namespace warpfrog
