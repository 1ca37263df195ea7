// Special functions of Reals, differentiable in every argument that is not an integer.
#pragma once

#include <span>

#include "models/graph/real.hpp"

namespace warpfrog {

// P(Y <= y) or P(Y > y).
enum class Tail { lower, upper };

constexpr Tail opposite(Tail tail) { return tail == Tail::lower ? Tail::upper : Tail::lower; }

// For a symmetric distribution, the point whose lower tail is that `tail` of z.
inline Real mirrored(Tail tail, Real z) { return tail == Tail::lower ? z : -z; }

Real lgamma(Real x);
Real tgamma(Real x);
Real digamma(Real x);
Real trigamma(Real x);
Real lbeta(Real a, Real b);
Real lchoose(Real n, Real k);
// `dimension` must be known.
Real lmgamma(Real dimension, Real x);
// lgamma(x + n) - lgamma(x), for positive x and x + n.
Real log_rising(Real x, Real n);
Real rising_factorial(Real x, Real n);

// The logs of the regularised incomplete gamma and beta functions, and of their complements.
Real log_gamma_tail(Tail tail, Real shape, Real x);
Real log_beta_tail(Tail tail, Real a, Real b, Real logit_x);
Real beta_logit_quantile(Real a, Real b, Real p);

Real erf(Real x);
Real erfc(Real x);
Real owens_t(Real h, Real a);

// These are for the standard forms of the distributions, with location 0 and scale 1.
Real log_normal_density(Real z);
Real log_normal_cdf(Real z);
Real normal_cdf(Real z);
Real normal_quantile(Real p);
Real normal_log_quantile(Real log_p);
Real log_skew_normal_density(Real z, Real shape);
Real log_skew_normal_cdf(Real z, Real shape);
Real log_student_density(Real nu, Real z);
Real log_student_cdf(Real nu, Real z);
Real log_von_mises_density(Real kappa, Real angle);
Real log_von_mises_cdf(Real kappa, Real angle);

// The order must be an integer, except in `log_scaled_bessel_i`, which is log I(order, x) - x.
Real bessel_j(Real order, Real x);
Real bessel_y(Real order, Real x);
Real bessel_i(Real order, Real x);
Real bessel_k(Real order, Real x);
Real log_scaled_bessel_i(Real order, Real x);

// `branch` is 0 or -1.
Real lambert_w(Real x, Real branch);

// The generalised series pFq, where it converges.
Real hypergeometric(std::span<const Real> upper, std::span<const Real> lower, Real z);

// The log of the sum of (a)_k (b)_k / ((c)_k (d)_k) for k from 0 to `last`, which may be infinite.
Real log_ratio_sum(Real a, Real b, Real c, Real d, Real last);

}  // namespace warpfrog
