// Distributions of a location and a scale on the whole real line.
#include "kernels/math/scalar.hpp"
#include "models/library/distributions/univariate.hpp"

namespace warpfrog {
namespace {

using math::half_log_two_pi;
using math::log_two;
using math::pi;

constexpr Parameter location{"the location", domains::finite};
constexpr Parameter scale{"the scale", domains::positive};

Real normal_log_density(Real y, Real mu, Real sigma) {
  if (const auto variance = argument_of("sqrt", sigma)) {
    return -0.5 * (square(y - mu) * inv(*variance) + log(*variance)) - half_log_two_pi;
  }
  return -0.5 * square(standardise(y, mu, sigma)) - (log(sigma) + half_log_two_pi);
}

// The density decays at rate `below` left of 0, and at rate `above` right of 0, where its mass is `right`.
Real laplace_log_cdf(Real z, Real below, Real above, Real right) {
  return select(z < 0, log1m(right) + below * z, log1m(right * exp(-above * z)));
}

// Returns the log of exp(s^2 / 2 - s z) Phi(z - s), which is the density divided by the rate.
Real exp_mod_normal_excess(Real z, Real s) { return s * (0.5 * s - z) + log_normal_cdf(z - s); }

// Each sign of z has its own formula, because an angle near pi has lost the digits of its complement.
Real cauchy_log_cdf(Real z) { return select(z < 0, log(atan2(1, -z) / pi), log1m(atan2(1, z) / pi)); }

}  // namespace

Univariates real_line_distributions() {
  using domains::number;
  // clang-format off
  return {
    {.name = "normal", .outcome = number, .parameters = {location, scale},
     .log_density = normal_log_density,
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma) {
       return log_normal_cdf(mirrored(tail, standardise(y, mu, sigma)));
     },
     .draw = [](Variates& random, Real mu, Real sigma) { return mu + sigma * random.normal(); }},

    {.name = "std_normal", .outcome = number,
     .log_density = log_normal_density,
     .log_tail = [](Tail tail, Real y) { return log_normal_cdf(mirrored(tail, y)); },
     .draw = [](Variates& random) { return random.normal(); }},

    {.name = "student_t", .outcome = number,
     .parameters = {{"the number of degrees of freedom", domains::positive}, location, scale},
     .log_density = [](Real y, Real nu, Real mu, Real sigma) {
       return log_student_density(nu, standardise(y, mu, sigma)) - log(sigma);
     },
     .log_tail = [](Tail tail, Real y, Real nu, Real mu, Real sigma) {
       return log_student_cdf(nu, mirrored(tail, standardise(y, mu, sigma)));
     },
     .draw = [](Variates& random, Real nu, Real mu, Real sigma) {
       const Real z = random.normal();
       return mu + sigma * z * sqrt(nu / random.chi_square(nu));
     }},

    {.name = "cauchy", .outcome = number, .parameters = {location, scale},
     .log_density = [](Real y, Real mu, Real sigma) {
       return -log1p(square(standardise(y, mu, sigma))) - (log(sigma) + math::log(pi));
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma) {
       return cauchy_log_cdf(mirrored(tail, standardise(y, mu, sigma)));
     },
     .draw = [](Variates& random, Real mu, Real sigma) {
       return mu + sigma * tan(pi * (random.uniform() - 0.5));
     }},

    {.name = "logistic", .outcome = domains::finite, .parameters = {location, scale},
     .log_density = [](Real y, Real mu, Real sigma) {
       const Real z = standardise(y, mu, sigma);
       return z - 2 * log1p_exp(z) - log(sigma);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma) {
       return log_inv_logit(mirrored(tail, standardise(y, mu, sigma)));
     },
     .draw = [](Variates& random, Real mu, Real sigma) { return mu + sigma * random.logistic(); }},

    {.name = "double_exponential", .outcome = domains::finite, .parameters = {location, scale},
     .log_density = [](Real y, Real mu, Real sigma) {
       return -abs(standardise(y, mu, sigma)) - (log(sigma) + log_two);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma) {
       return laplace_log_cdf(mirrored(tail, standardise(y, mu, sigma)), 1, 1, 0.5);
     },
     .draw = [](Variates& random, Real mu, Real sigma) {
       const Real right = random.exponential();
       return mu + sigma * (right - random.exponential());
     }},

    {.name = "skew_double_exponential", .outcome = number,
     .parameters = {location, scale, {"the skewness", domains::probability}},
     .log_density = [](Real y, Real mu, Real sigma, Real tau) {
       const Real z = standardise(y, mu, sigma);
       return log(2 * tau * (1 - tau)) - log(sigma) + 2 * z * ((z < 0) - tau);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma, Real tau) {
       const Real left = tail == Tail::lower ? tau : 1 - tau;
       const Real right = tail == Tail::lower ? 1 - tau : tau;
       return laplace_log_cdf(mirrored(tail, standardise(y, mu, sigma)), 2 * right, 2 * left, right);
     },
     .draw = [](Variates& random, Real mu, Real sigma, Real tau) {
       const Real right = random.exponential() / tau;
       return mu + 0.5 * sigma * (right - random.exponential() / (1 - tau));
     }},

    {.name = "gumbel", .outcome = number, .parameters = {location, scale},
     .log_density = [](Real y, Real mu, Real beta) {
       const Real z = standardise(y, mu, beta);
       return -z - exp(-z) - log(beta);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real beta) {
       return from_log_hazard(tail, Tail::lower, -standardise(y, mu, beta));
     },
     .draw = [](Variates& random, Real mu, Real beta) { return mu - beta * log(random.exponential()); }},

    {.name = "skew_normal", .outcome = number, .parameters = {location, scale, {"the shape", domains::finite}},
     .log_density = [](Real y, Real xi, Real omega, Real alpha) {
       return log_skew_normal_density(standardise(y, xi, omega), alpha) - log(omega);
     },
     .log_tail = [](Tail tail, Real y, Real xi, Real omega, Real alpha) {
       return log_skew_normal_cdf(mirrored(tail, standardise(y, xi, omega)), mirrored(tail, alpha));
     },
     .draw = [](Variates& random, Real xi, Real omega, Real alpha) {
       const Real z = random.normal();
       return xi + omega * select(random.normal() < alpha * z, z, -z);
     }},

    {.name = "exp_mod_normal", .outcome = number, .parameters = {location, scale, {"the rate", domains::positive}},
     .log_density = [](Real y, Real mu, Real sigma, Real lambda) {
       return log(lambda) + exp_mod_normal_excess(standardise(y, mu, sigma), lambda * sigma);
     },
     .log_tail = [](Tail tail, Real y, Real mu, Real sigma, Real lambda) {
       const Real z = standardise(y, mu, sigma);
       const Real excess = exp_mod_normal_excess(z, lambda * sigma);
       const Real normal = log_normal_cdf(mirrored(tail, z));
       return tail == Tail::lower ? log_diff_exp(normal, excess) : log_sum_exp(normal, excess);
     },
     .draw = [](Variates& random, Real mu, Real sigma, Real lambda) {
       const Real normal = mu + sigma * random.normal();
       return normal + random.exponential() / lambda;
     }},
  };
  // clang-format on
}

}  // namespace warpfrog
