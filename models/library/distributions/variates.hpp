// The random numbers from which every `_rng` function is composed.
#pragma once

#include <span>

#include "models/library/library.hpp"

namespace warpfrog {

class Variates {
 public:
  // Throws UserError where random numbers are not allowed.
  explicit Variates(Arguments arguments);

  Real uniform();
  Real normal();
  Real exponential();
  Real logistic();
  // These have unit scale. `log_gamma` stays finite where a tiny shape makes the variate underflow.
  Real log_gamma(Real shape);
  Real gamma(Real shape);
  Real chi_square(Real degrees);
  // The log odds of a beta variate.
  Real beta_logit(Real a, Real b);
  Real von_mises(Real kappa);

  Real poisson(Real rate);
  Real binomial(Real trials, Real chance);
  Real hypergeometric(Real draws, Real good, Real bad);
  // Draws a category, counted from 1. The weights need not sum to 1.
  Real category(std::span<const Real> weights);

 private:
  RandomSource* source_;
};

}  // namespace warpfrog
