// Discrete variates. As in kernels/random/continuous.hpp, each is a pure function of its arguments.
#pragma once

#include "kernels/math/gamma.hpp"
#include "kernels/random/continuous.hpp"

namespace warpfrog::math {

// Below this mean, counts are drawn by inversion.
constexpr double small_mean = 10;

// `ratio(k)` is the mass of k + 1 over that of k.
template <class Ratio>
WF_FUNCTION double invert_from_zero(double uniform, double mass, Ratio ratio) {
  double count = 0;
  while (uniform > mass && mass > 1e-20) {
    uniform -= mass;
    mass *= ratio(count++);
  }
  return count;
}

// Hörmann's (1993) transformed rejection: proposals are (2 a / (1/2 - |u|) + b) u + centre.
struct Hat {
  double a;
  double b;
  double centre;
  double height;
  // A central proposal whose uniform number is below this is accepted without computing its mass.
  double squeeze;
};

template <class LogMass>
WF_FUNCTION double transformed_rejection(RandomStream& random, const Hat& hat, double largest,
                                         LogMass log_mass) {
  WF_NO_UNROLL
  for (int i = 0; i < max_proposals; ++i) {
    const RandomBits bits = random.bits();
    const double u = to_unit_interval(bits.low) - 0.5;
    const double v = to_unit_interval(bits.high);
    const double margin = 0.5 - abs(u);
    const double count = floor((2 * hat.a / margin + hat.b) * u + hat.centre);
    if (count < 0 || count > largest) continue;
    if (margin >= 0.07 && v <= hat.squeeze) return count;
    if (log(v * hat.height / (hat.a / (margin * margin) + hat.b)) <= log_mass(count)) return count;
  }
  return not_a_number();
}

WF_OUTLINE double draw_poisson(double seed, double stream, double call, double rate) {
  if (!(rate >= 0 && rate < infinity())) return not_a_number();
  RandomStream random = stream_of_call(seed, stream, call);
  if (rate < small_mean) {
    return invert_from_zero(random.uniform(), exp(-rate), [&](double k) { return rate / (k + 1); });
  }
  const double b = 0.931 + 2.53 * sqrt(rate);
  const Hat hat{-0.059 + 0.02483 * b, b, rate + 0.43, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)};
  return transformed_rejection(random, hat, infinity(), [&](double k) {
    // The mass is computed relative to the mass at the rate, to avoid cancellation at huge rates.
    const double log_rate = log(rate);
    return (k - rate) * log_rate - log_rising(rate + 1, k - rate) - 0.5 * log_rate - half_log_two_pi -
           stirling_error(1 / rate);
  });
}

// Draws a binomial count, for p up to a half.
WF_OUTLINE double rare_successes(RandomStream random, double trials, double p) {
  const double odds = p / (1 - p);
  if (trials * p < small_mean) {
    return invert_from_zero(random.uniform(), exp(trials * log1p(-p)),
                            [&](double k) { return odds * (trials - k) / (k + 1); });
  }
  const double spread = sqrt(trials * p * (1 - p));
  const double b = 1.15 + 2.53 * spread;
  const Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, trials * p + 0.5, (2.83 + 5.1 / b) * spread,
                0.92 - 4.2 / b};
  const double mode = floor((trials + 1) * p);
  return transformed_rejection(random, hat, trials, [&](double k) {
    return (k - mode) * log(odds) - log_rising(mode + 1, k - mode) - log_rising(trials - mode + 1, mode - k);
  });
}

WF_OUTLINE double draw_binomial(double seed, double stream, double call, double trials, double p) {
  if (!(trials >= 0 && trials < infinity() && p >= 0 && p <= 1)) return not_a_number();
  const double rare = rare_successes(stream_of_call(seed, stream, call), trials, p > 0.5 ? 1 - p : p);
  return p > 0.5 ? trials - rare : rare;
}

// Draws the number of successes among `draws` from an urn, by inversion outwards from the mode.
WF_OUTLINE double draw_hypergeometric(double seed, double stream, double call, double draws, double good,
                                      double bad) {
  if (!(draws >= 0 && good >= 0 && bad >= 0 && draws <= good + bad && good + bad < 1e10))
    return not_a_number();
  const auto log_choose = [](double n, double k) { return log_rising(n - k + 1, k) - log_gamma(k + 1); };
  const auto ratio = [&](double k) { return (good - k) * (draws - k) / ((k + 1) * (bad - draws + k + 1)); };
  const double mode = floor((draws + 1) * (good + 1) / (good + bad + 2));
  double above = exp(log_choose(good, mode) + log_choose(bad, draws - mode) - log_choose(good + bad, draws));
  double below = above;
  double left = stream_of_call(seed, stream, call).uniform() - above;
  for (int distance = 1; left > 0 && above + below > 1e-20; ++distance) {
    above *= ratio(mode + distance - 1);
    if ((left -= above) <= 0) return mode + distance;
    below = below > 0 ? below / ratio(mode - distance) : 0;
    if ((left -= below) <= 0) return mode - distance;
  }
  return mode;
}

}  // namespace warpfrog::math
