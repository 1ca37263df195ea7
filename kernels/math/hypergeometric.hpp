// Sums whose terms have a ratio that is rational in their index.
#pragma once

#include "kernels/math/dual.hpp"

namespace warpfrog::math {

// Sums pFq with up to four upper and three lower parameters. An infinite parameter counts as absent.
template <class Number>
WF_OUTLINE Number hypergeometric_series(double z, const Number (&upper)[4], const Number (&lower)[3]) {
  const auto factor = [](Number a, double k) { return value_of(a) == infinity() ? Number(1) : a + k; };
  return sum_series<Number>([&](double k) {
    Number ratio = z / (k + 1);
    for (const Number a : upper) ratio = ratio * factor(a, k);
    for (const Number b : lower)
      ratio = value_of(ratio) == 0 && value_of(b) == -k ? ratio : ratio / factor(b, k);
    return ratio;
  });
}

WF_OUTLINE double hypergeometric(double z, double a1, double a2, double a3, double a4, double b1, double b2,
                                 double b3) {
  return hypergeometric_series<double>(z, {a1, a2, a3, a4}, {b1, b2, b3});
}

// The derivatives by a1 and by b1. The others follow by symmetry.
WF_OUTLINE double hypergeometric_by_upper(double z, double a1, double a2, double a3, double a4, double b1,
                                          double b2, double b3) {
  return hypergeometric_series<Dual>(z, {Dual(a1, 1), a2, a3, a4}, {b1, b2, b3}).slope;
}

WF_OUTLINE double hypergeometric_by_lower(double z, double a1, double a2, double a3, double a4, double b1,
                                          double b2, double b3) {
  return hypergeometric_series<Dual>(z, {a1, a2, a3, a4}, {Dual(b1, 1), b2, b3}).slope;
}

// The log of the sum of (a)_k (b)_k / ((c)_k (d)_k) for k from 0 to `last`, whose terms must be positive.
// If `last` is infinite they must also fall, and the sum stops at `max_terms`.
template <class Number>
WF_OUTLINE Number log_ratio_series(Number a, Number b, Number c, Number d, double last) {
  constexpr double too_large = 1e100;
  const bool endless = last == infinity();
  if (!endless && last > max_terms) return not_a_number();
  double log_scale = 0;
  Number term = 1;
  Number total = 1;
  for (int k = 0; k < last && k < max_terms; ++k) {
    term = term * ((a + k) * (b + k) / ((c + k) * (d + k)));
    total = total + term;
    if (endless && negligible(term, total)) break;
    if (value_of(total) > too_large) {
      term = term / too_large;
      total = total / too_large;
      log_scale += log(too_large);
    }
  }
  return log(total) + log_scale;
}

WF_OUTLINE double log_ratio_sum(double a, double b, double c, double d, double last) {
  return log_ratio_series(a, b, c, d, last);
}

WF_OUTLINE double log_ratio_sum_slope(double a, double b, double c, double d, double last, double by) {
  return log_ratio_series(argument(a, 0, by), argument(b, 1, by), argument(c, 2, by), argument(d, 3, by),
                          last)
      .slope;
}

}  // namespace warpfrog::math
