// A number with its derivative by one argument. A series or an integral that is written once, over a
// `Number` that is a double or a Dual, gives the derivatives that have no closed form.
#pragma once

#include "kernels/math/gamma.hpp"

namespace warpfrog::math {

struct Dual {
  WF_INLINE Dual(double value = 0, double slope = 0)  // NOLINT(google-explicit-constructor)
      : value(value), slope(slope) {}

  double value;
  double slope;
};

// Makes a Dual of argument number `index`, for a derivative with respect to argument number `by`.
WF_INLINE Dual argument(double value, int index, double by) { return {value, index == by ? 1.0 : 0.0}; }

WF_INLINE double value_of(double x) { return x; }
WF_INLINE double value_of(Dual x) { return x.value; }

WF_INLINE Dual operator-(Dual x) { return {-x.value, -x.slope}; }
WF_INLINE Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
WF_INLINE Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
WF_INLINE Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}

WF_INLINE Dual operator/(Dual a, Dual b) {
  const double ratio = a.value / b.value;
  return {ratio, (a.slope - ratio * b.slope) / b.value};
}

WF_OUTLINE Dual exp(Dual x) { return {exp(x.value), exp(x.value) * x.slope}; }
WF_OUTLINE Dual expm1(Dual x) { return {expm1(x.value), exp(x.value) * x.slope}; }
WF_OUTLINE Dual log(Dual x) { return {log(x.value), x.slope / x.value}; }
WF_OUTLINE Dual log1p(Dual x) { return {log1p(x.value), x.slope / (1 + x.value)}; }
WF_OUTLINE Dual log1p_exp(Dual x) { return {log1p_exp(x.value), inv_logit(x.value) * x.slope}; }
WF_OUTLINE Dual log_gamma(Dual x) { return {log_gamma(x.value), digamma(x.value) * x.slope}; }

WF_OUTLINE Dual log_beta(Dual a, Dual b) {
  return {log_beta(a.value, b.value),
          -digamma_difference(a.value, b.value) * a.slope - digamma_difference(b.value, a.value) * b.slope};
}

// log(1 - p), given log p.
template <class Number>
WF_OUTLINE Number log_complement(Number log_p) {
  return value_of(log_p) > -log_two ? log(-expm1(log_p)) : log1p(-exp(log_p));
}

// A series that has not converged after this many terms gives NaN.
constexpr int max_terms = 1000000;

// Whether `term` can no longer change `total`. A NaN is negligible too, so that it ends the loop.
WF_INLINE bool negligible(double term, double total) { return !(abs(term) > 1e-17 * abs(total)); }

WF_INLINE bool negligible(Dual term, Dual total) {
  return negligible(term.value, total.value) && negligible(term.slope, abs(total.value) + abs(total.slope));
}

// 1 + ratio(0) + ratio(0) ratio(1) + ...
template <class Number, class Ratio>
WF_FUNCTION Number sum_series(Ratio ratio) {
  Number term = 1;
  Number total = 1;
  WF_NO_UNROLL
  for (int k = 0; k < max_terms; ++k) {
    term = term * ratio(static_cast<double>(k));
    total = total + term;
    if (negligible(term, total)) return total;
  }
  return not_a_number();
}

// b(0) + a(1) / (b(1) + a(2) / (b(2) + ...)), as the sum of the differences between its convergents.
template <class Number, class Numerator, class Denominator>
WF_FUNCTION Number continued_fraction(Numerator a, Denominator b) {
  Number ratio = 1.0 / b(1.0);
  Number step = a(1.0) * ratio;
  Number total = b(0.0) + step;
  WF_NO_UNROLL
  for (int k = 2; k < max_terms; ++k) {
    if (negligible(step, total)) return total;
    const Number carried = a(static_cast<double>(k)) * ratio;
    ratio = 1.0 / (b(static_cast<double>(k)) + carried);
    step = -step * (carried * ratio);
    total = total + step;
  }
  return not_a_number();
}

}  // namespace warpfrog::math
