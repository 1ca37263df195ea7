// The functions of kernels/math/scalar.hpp for a vector of WF_LANES doubles, one chain in each lane. exp and
// log are written out so that they inline: a call into libmvec spills every live vector register.
#pragma once

#include "kernels/math/polynomial.hpp"
#include "kernels/math/scalar.hpp"

#ifndef WF_LANES
#error "define WF_LANES as the number of doubles in a vector"
#endif

// AVX-512 takes a double apart and puts it together in single instructions. Clang spells them differently.
#if WF_LANES == 8 && defined(__AVX512F__) && !defined(__clang__)
#define WF_AVX512_BUILTINS
#elif WF_LANES == 4 && defined(__AVX2__)
#define WF_AVX2_BUILTINS
#endif

namespace warpfrog::math {

using Lanes = double __attribute__((vector_size(8 * WF_LANES)));
using LaneMask = decltype(Lanes{} < Lanes{});

WF_INLINE Lanes select(LaneMask mask, Lanes yes, Lanes no) { return mask ? yes : no; }

WF_INLINE bool any(LaneMask mask) {
#ifdef WF_AVX2_BUILTINS
  return __builtin_ia32_movmskpd256(__builtin_bit_cast(Lanes, mask)) != 0;
#else
  i64 found = 0;
  for (int lane = 0; lane < WF_LANES; ++lane) found |= mask[lane];
  return found != 0;
#endif
}

WF_INLINE Lanes gather(const Lanes* entries, Lanes index) {
  Lanes result{};
  for (int lane = 0; lane < WF_LANES; ++lane) result[lane] = entries[static_cast<int>(index[lane])][lane];
  return result;
}

template <class Function, class... Vectors>
inline Lanes each_lane(Function function, Lanes first, Vectors... rest) {
  Lanes result{};
  for (int lane = 0; lane < WF_LANES; ++lane) result[lane] = function(first[lane], rest[lane]...);
  return result;
}

namespace lanes {

using Bits = u64 __attribute__((vector_size(8 * WF_LANES)));

WF_INLINE Bits to_bits(Lanes x) { return __builtin_bit_cast(Bits, x); }
WF_INLINE Lanes from_bits(Bits bits) { return __builtin_bit_cast(Lanes, bits); }

// The high part has 32 bits, so its product with any exponent is exact.
constexpr double log_two_high = 0.6931471803691238;
constexpr double log_two_low = 1.9082149292705877e-10;
// Adding this rounds a number to a whole one, which then stands in the low bits.
constexpr double rounder = 0x1.8p52;

// x = exponent * log(2) + log(1 + excess)
struct Reduced {
  Lanes exponent, excess;
};

// The polynomials here are Chebyshev fits, good to a unit in the last place. Their even and odd terms are
// summed apart, which halves the latency.
WF_INLINE Reduced reduce_for_exp(Lanes x) {
  const Lanes exponent = (x * (1 / log_two) + rounder) - rounder;
  const Lanes r = (x - exponent * log_two_high) - exponent * log_two_low;
  const Lanes r2 = r * r;
  const Lanes even = polynomial(r2, 0.5000000000000001, 0.04166666666662413, 0.0013888888917213717,
                                2.4801521295954376e-05, 2.7620088445409746e-07);
  const Lanes odd = polynomial(r2, 0.16666666666666669, 0.008333333333330062, 0.00019841269863053618,
                               2.7557268459997064e-06, 2.510038549551032e-08);
  return {exponent, r + r2 * (even + r * odd)};
}

// A NaN passes through.
WF_INLINE Lanes clamp(Lanes x, double low, double high) {
#ifdef WF_AVX512_BUILTINS
  x = __builtin_ia32_maxpd512_mask(splat<Lanes>(low), x, x, 0xff, 4);
  return __builtin_ia32_minpd512_mask(splat<Lanes>(high), x, x, 0xff, 4);
#elif defined(WF_AVX2_BUILTINS)
  return __builtin_ia32_minpd256(splat<Lanes>(high), __builtin_ia32_maxpd256(splat<Lanes>(low), x));
#else
  x = select(x < low, splat<Lanes>(low), x);
  return select(x > high, splat<Lanes>(high), x);
#endif
}

// x * 2^exponent, for a whole exponent within 1100 of zero.
WF_INLINE Lanes scale(Lanes x, Lanes exponent) {
#ifdef WF_AVX512_BUILTINS
  return __builtin_ia32_scalefpd512_mask(x, exponent, x, 0xff, 4);
#else
  // The power is applied in two halves, since a double cannot hold every such power.
  const Bits biased = to_bits(exponent + (rounder + 2 * 1023)), half = biased >> 1 << 52;
  return x * from_bits(half) * from_bits((biased << 52) - half);
#endif
}

// Returns the mantissa in [3/4, 3/2) of a normal, positive x, and adds its exponent to `exponent`.
WF_INLINE Lanes split(Lanes x, Lanes& exponent) {
  const Bits bits = to_bits(x), biased = (bits + (u64{1} << 51)) >> 52;
  exponent += from_bits(biased | to_bits(splat<Lanes>(0x1p52))) - (0x1p52 + 1023);
  return from_bits(bits + (u64{1023} << 52) - (biased << 52));
}

// x must be positive. The excess is in [-1/4, 1/2).
WF_INLINE Reduced reduce_for_log(Lanes x) {
#ifdef WF_AVX512_BUILTINS
  const Lanes mantissa = __builtin_ia32_getmantpd512_mask(x, 0b1011, x, 0xff, 4);
  const Lanes exponent = __builtin_ia32_getexppd512_mask(x, x, 0xff, 4);
  return {select(mantissa < 1.0, exponent + 1.0, exponent), mantissa - 1.0};
#else
  const LaneMask subnormal = x < 0x1p-1022;
  Lanes exponent = select(subnormal, splat<Lanes>(-54), Lanes{});
  const Lanes mantissa = split(select(subnormal, x * 0x1p54, x), exponent);
  return {exponent, mantissa - 1.0};
#endif
}

// Uses log(1 + f) = 2 atanh(s), with s = f / (2 + f) and 2 s = f - s f.
WF_INLINE Lanes finish_log(Lanes x, Reduced reduced) {
  const Lanes f = reduced.excess, s = f / (2.0 + f), s2 = s * s, s4 = s2 * s2;
  const Lanes even =
      polynomial(s4, 0.6666666666666666, 0.2857142856733919, 0.18181738454723026, 0.1321036048513262);
  const Lanes odd =
      polynomial(s4, 0.400000000000078, 0.22222223037807243, 0.15388834677801916, 0.13604015707124079);
  const Lanes result = reduced.exponent * log_two + (f - s * (f - s2 * (even + s2 * odd)));
#ifdef WF_AVX512_BUILTINS
  (void)x;  // The exponent of 0 or of infinity is infinite, and the mantissa of a negative number is NaN.
  return result;
#else
  const Lanes outside =
      select(x == 0.0, splat<Lanes>(-infinity()), select(x > 0.0, x, splat<Lanes>(not_a_number())));
  return select(x > 0.0 && x < infinity(), result, outside);
#endif
}

}  // namespace lanes

WF_INLINE Lanes abs(Lanes x) { return lanes::from_bits(lanes::to_bits(x) & (~u64{0} >> 1)); }

WF_INLINE Lanes floor(Lanes x) {
  const Lanes shift = select(x < 0.0, splat<Lanes>(-0x1p52), splat<Lanes>(0x1p52));
  const Lanes nearest = (x + shift) - shift;
  return select(abs(x) < 0x1p52, select(nearest > x, nearest - 1.0, nearest), x);
}

WF_INLINE Lanes sqrt(Lanes x) {
#ifdef WF_AVX512_BUILTINS
  return __builtin_ia32_sqrtpd512_mask(x, x, 0xff, 4);
#else
  return each_lane([](double lane) { return sqrt(lane); }, x);
#endif
}

WF_INLINE Lanes exp(Lanes x) {
  x = lanes::clamp(x, -746, 710);
#ifdef WF_AVX512_BUILTINS
  // One shuffle looks up 2^(k / 16), which leaves a polynomial of half the degree.
  constexpr Lanes low_powers{1.0,
                             1.0442737824274138,
                             1.0905077326652577,
                             1.1387886347566916,
                             1.189207115002721,
                             1.241857812073484,
                             1.2968395546510096,
                             1.3542555469368927};
  constexpr Lanes high_powers{1.4142135623730951, 1.4768261459394993, 1.5422108254079407, 1.6104903319492543,
                              1.681792830507429,  1.7562521603732995, 1.8340080864093424, 1.9152065613971474};
  const Lanes sixteenths = x * (1 / log_two) + lanes::rounder / 16;
  const Lanes exponent = sixteenths - lanes::rounder / 16;
  const Lanes power = __builtin_shuffle(low_powers, high_powers, lanes::to_bits(sixteenths));
  const Lanes r = (x - exponent * lanes::log_two_high) - exponent * lanes::log_two_low, r2 = r * r;
  const Lanes series = (0.5 + r * 0.16666666665301144) +
                       r2 * ((0.041666666664959766 + r * 0.008333449724528355) + r2 * 0.0013889034377693012);
  return lanes::scale(power + power * (r + r2 * series), exponent);  // `scale` rounds the exponent down.
#else
  const lanes::Reduced reduced = lanes::reduce_for_exp(x);
  return lanes::scale(1.0 + reduced.excess, reduced.exponent);
#endif
}

WF_INLINE Lanes expm1(Lanes x) {
  const lanes::Reduced reduced = lanes::reduce_for_exp(lanes::clamp(x, -40, 710));
  const Lanes half_power = lanes::scale(splat<Lanes>(0.5), reduced.exponent);  // The full power may overflow.
  return select(reduced.exponent == 0.0, reduced.excess,
                2.0 * (half_power * reduced.excess + (half_power - 0.5)));
}

WF_INLINE Lanes log(Lanes x) { return lanes::finish_log(x, lanes::reduce_for_log(x)); }

WF_INLINE Lanes log1p(Lanes x) {
  const lanes::Reduced reduced = lanes::reduce_for_log(1.0 + x);
  return lanes::finish_log(
      1.0 + x, {reduced.exponent, select(reduced.exponent == 0.0 && x > -1.0, x, reduced.excess)});
}

WF_INLINE Lanes log1p_of_fraction(Lanes x) {
  const Lanes s = x / (2.0 + x), s2 = s * s, s4 = s2 * s2;
  const Lanes even = polynomial(s4, 0.6666666666666666, 0.2857142856710876, 0.18181789436132859,
                                0.13314144209654935, 0.08800738486144674);
  const Lanes odd = polynomial(s4, 0.40000000000014585, 0.22222222717427864, 0.15385570064958623,
                               0.12001072809590713, 0.1616404561194353);
  return x - s * (x - s2 * (even + s2 * odd));
}

}  // namespace warpfrog::math
