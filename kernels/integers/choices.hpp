// The two ways in which one integer takes a new value. Neither branches, so T may have a chain in each lane.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/random/uniforms.hpp"

namespace warpfrog {

// Draws one of a stream of candidates in proportion to its weight, without storing them. What is left of the
// uniform number after each decision is uniform again.
template <class T>
struct Reservoir {
  T value;
  T log_weight;  // the log weight of `value`
  T log_unit;    // the largest log weight so far
  T total;       // the sum of the weights, divided by exp(log_unit)
  T uniform;

  // Starts with one candidate. The value is `otherwise` until some candidate has a positive weight.
  WF_INLINE static Reservoir of_one(T candidate, T log_weight, T otherwise) {
    const auto counts = log_weight > -math::infinity();
    return {math::select(counts, candidate, otherwise), log_weight,
            math::select(counts, log_weight, math::splat<T>(-0x1p1023)),
            math::select(counts, math::splat<T>(1), T{}), T{}};
  }

  WF_INLINE void consider(T candidate, T its_log_weight) {
    const auto is_largest = its_log_weight > log_unit;
    const T ratio = math::exp(-math::abs(its_log_weight - log_unit));
    const T weight = math::select(is_largest, math::splat<T>(1), ratio);
    const T others = math::select(is_largest, total * ratio, total);
    total = others + weight;
    log_unit = math::select(is_largest, its_log_weight, log_unit);
    const T point = uniform * total;
    const auto is_chosen = point < weight;
    const T rest = math::select(is_chosen, point, point - weight) / math::select(is_chosen, weight, others);
    uniform = math::select(weight > 0.0, math::fmin(rest, math::splat<T>(1 - 0x1p-52)), uniform);
    value = math::select(is_chosen, candidate, value);
    log_weight = math::select(is_chosen, its_log_weight, log_weight);
  }

  WF_INLINE T log_chance() const {
    return math::select(total > 0.0, log_weight - log_unit - math::log(total), T{});
  }
};

template <class T>
struct Jump {
  T to;
  T log_weight_to_beat;
};

// Makes a Metropolis-Hastings proposal. The log of the jump's length is uniform, so some jumps suit any scale
// without tuning. The longest jump grows with the distance from zero or from the nearest bound, so a heavy
// tail is crossed in a few steps, and a `far` jump may also reach another mode. From an impossible value, the
// longest jump is `search_radius`.
template <class T>
WF_INLINE Jump<T> propose_jump(T from, T log_weight, double lower, double upper, bool far, T search_radius,
                               UniformPair<T> random) {
  const double anchor = math::fmin(math::fmax(0.0, lower), upper);
  const T width = math::splat<T>(upper - lower);
  const auto longest = [&](T at) {
    return math::fmin((far ? 256.0 : 2.0) * (math::abs(at - anchor) + 2.0), width);
  };
  const auto is_lost = log_weight == -math::infinity();
  const T span = math::log(1.0 + math::select(is_lost, math::fmin(search_radius, width), longest(from)));
  const T signed_share = 2.0 * random.first - 1.0;
  const T length = math::floor(math::exp(span * math::abs(signed_share)));
  const T to = from + math::select(signed_share > 0.0, length, -length);
  const auto is_allowed = to >= lower && to <= upper && (length <= longest(to) || is_lost);
  // A jump of length j has the chance log(1 + 1 / j) / span, and only the span differs on the way back.
  const T to_beat = log_weight + math::log(random.second * math::log(1.0 + longest(to)) / span);
  return {math::select(is_allowed, to, from),
          math::select(is_allowed, to_beat, math::splat<T>(math::infinity()))};
}

}  // namespace warpfrog
