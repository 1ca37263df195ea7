// Continuous variates, each a pure function of a seed, a stream, the number of the call and its parameters.
// Parameters outside their domain give NaN.
#pragma once

#include "kernels/math/outline.hpp"
#include "kernels/random/uniforms.hpp"

namespace warpfrog::math {

// Every rejection method here accepts over a third of its proposals, so only a NaN reaches this limit.
constexpr int max_proposals = 200;

WF_INLINE RandomStream stream_of_call(double seed, double stream, double call) {
  return {static_cast<u32>(static_cast<i64>(seed)), static_cast<u64>(static_cast<i64>(stream)),
          static_cast<u32>(static_cast<i64>(call))};
}

template <class T>
WF_FUNCTION T draw_uniform(T seed, T stream, T call) {
  return first_uniform(seed, stream, call);
}

WF_OUTLINE double draw_normal(double seed, double stream, double call) {
  return stream_of_call(seed, stream, call).normal();
}

// The log of a gamma variate, which stays finite for tiny shapes. Marsaglia and Tsang (2000).
WF_OUTLINE double draw_log_gamma(double seed, double stream, double call, double shape) {
  if (!(shape > 0 && shape < infinity())) return not_a_number();
  RandomStream random = stream_of_call(seed, stream, call);
  const double log_shrink = shape < 1 ? log(random.uniform()) / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  const double c = 1 / sqrt(9 * d);
  WF_NO_UNROLL
  for (int i = 0; i < max_proposals; ++i) {
    const double z = random.normal();
    if (c * z <= -1) continue;
    const double log_v = 3 * log1p(c * z);
    if (log(random.uniform()) < 0.5 * z * z + d * (log_v - expm1(log_v))) return log(d) + log_v + log_shrink;
  }
  return not_a_number();
}

// Draws an angle centred on 0, by rejection. Since sin(t / 2) >= t / pi, a normal curve bounds the density.
// For small kappa a uniform proposal is accepted more often.
WF_OUTLINE double draw_von_mises(double seed, double stream, double call, double kappa) {
  RandomStream random = stream_of_call(seed, stream, call);
  WF_NO_UNROLL
  for (int i = 0; i < max_proposals && kappa >= 0; ++i) {
    const double z = kappa < 1 ? 0 : random.normal();
    const double angle = kappa < 1 ? pi * (2 * random.uniform() - 1) : 0.5 * pi * z / sqrt(kappa);
    const double sine = WF_LIBM(sin)(0.5 * angle);
    if (abs(angle) < pi && log(random.uniform()) < 0.5 * z * z - 2 * kappa * sine * sine) return angle;
  }
  return not_a_number();
}

}  // namespace warpfrog::math
