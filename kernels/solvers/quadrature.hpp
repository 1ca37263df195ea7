// Double-exponential quadrature (Takahasi and Mori, 1974): the trapezoid rule after a change of variable that
// makes the integrand vanish very fast at both ends, even where it is singular there.
#pragma once

#include "kernels/solvers/function.hpp"

namespace warpfrog::solvers {

// The solver's own arguments.
namespace integral {
enum Argument { relative_tolerance, lower, upper };
}

// The integral from a to b, of which at most one is infinite.
template <class T, class SolverCall>
struct DoubleExponential {
  using Mask = decltype(T{} < T{});

  // Level k has nodes 2^-k apart. Mass can hide between coarse nodes, so an integrand that seems to be zero
  // gets more levels than others.
  static constexpr int first_level = 2, min_level_for_zero = 8, last_level = 14;
  // Nodes within `core` of the centre are always visited. Those past `edge` would underflow.
  static constexpr double core = 3, edge = 6;

  SolverCall& call;
  T a, b;
  // The sums of the extended terms, and of the values' magnitudes.
  Local<T, decltype(SolverCall::f.width)> sums{call.f.width};
  T magnitude{};
  // An estimate of the part of the integral where the integrand could not be evaluated.
  T lost{};

  // One direction of the walk out from the centre.
  struct Side {
    Mask open;
    // The amount that would be lost if the integrand failed at the next node.
    T tail;
  };

  // Adds the extended integral to `total`, which becomes NaN if the tolerance is not met.
  WF_TARGET void add_to(T* total) {
    const T tolerance = call.own(integral::relative_tolerance);
    Mask running = a < b;
    T previous = math::splat<T>(math::not_a_number());
    for (int c = 0; c < call.f.width; ++c) sums[c] = T{};
    for (int level = first_level; math::any(running); ++level) {
      const double h = 1.0 / (1 << level);
      walk(running, level == first_level ? 0 : h, level == first_level ? h : 2 * h);
      const T estimate = h * sums[0], scale = h * magnitude;
      const Mask settled = math::abs(estimate - previous) <= tolerance * scale &&
                           scale >= (level < min_level_for_zero ? 1e-300 : 0.0);
      const Mask good = settled && lost <= tolerance * scale;
      const Mask hopeless = !is_finite(lost + scale) || (level > first_level + 2 && lost > 1e-3 * scale);
      const Mask ends = level == last_level ? running : running && (good || hopeless);
      for (int c = 0; c < call.f.width; ++c)
        total[c] += math::select(ends, nan_unless(good, h * sums[c]), T{});
      running = running && !ends;
      previous = estimate;
    }
  }

  WF_TARGET void walk(Mask running, double first, double spacing) {
    Side sides[] = {{running, T{}}, {running, T{}}};
    lost = T{};
    for (double t = first; t <= edge && math::any(sides[0].open || sides[1].open); t += spacing) {
      const double growth = math::exp(t), rate = math::pi / 4 * (growth + 1 / growth);
      const double shrink = math::exp(math::pi / 4 * (1 / growth - growth));
      for (int outer = 0; outer < (t == 0 ? 1 : 2); ++outer) {
        Side& side = sides[outer];
        if (!math::any(side.open)) continue;
        const T size = add_node(side.open, outer == 1, shrink, rate), tail = size * (1 / rate);
        const Mask defined = is_finite(size);
        // Overflow far out in a tail is harmless, but not at the centre or next to any mass.
        lost += math::select(side.open && !defined, t == 0 ? size : side.tail, T{});
        side.tail = math::select(defined, tail, T{});
        if (t > core) side.open = side.open && !(side.tail < 0.01 * epsilon * magnitude);
      }
    }
    for (const Side& side : sides) lost += math::select(side.open, side.tail, T{});
  }

  // `shrink` is exp(-pi/2 sinh t), and `rate` is minus the derivative of its logarithm. A finite range takes
  // the tanh-sinh rule, with `outer` nodes near b. A half line takes the exp-sinh rule, with them near
  // infinity. Returns the size of the term.
  WF_INLINE T add_node(Mask open, bool outer, double shrink, double rate) {
    const double q = shrink * shrink, near = q / (1 + q), distance = outer ? 1 / shrink : shrink;
    const Mask finite = is_finite(b - a), from_b = outer ? is_finite(b) : !is_finite(a);
    const T offset = math::select(finite, (b - a) * near, math::splat<T>(distance));
    const T weight = offset * math::select(finite, math::splat<T>(2 * rate / (1 + q)), math::splat<T>(rate));
    const T complement = math::select(from_b, offset, -offset);
    auto out = local<T>(call.f.outputs);
    evaluate(call, math::select(from_b, b, a) - complement, complement, out);
    const T size = math::abs(weight * out[0]);
    const Mask counts = open && is_finite(size);
    magnitude += math::select(counts, size, T{});
    call.f.repeat(call.f.width, [&](int c) {
      // Where the integrand has underflowed, its partials may be zero times infinity.
      sums[c] += math::select(counts && (size > 0.0 || is_finite(out[c])), weight * out[c], T{});
    });
    return size;
  }

  static WF_INLINE void evaluate(SolverCall& call, T x, T complement, T* out) {
    call.extra_input(0) = x;
    call.extra_input(1) = complement;
    call.evaluate(nullptr, 0, out);
  }
};

struct Integral {
  static constexpr bool has_limits = true;

  // A range is split at zero, where integrands often have a kink, and so has at most one infinite end.
  template <class T, class SolverCall>
  static WF_INLINE void solve(SolverCall& call) {
    const T lower = call.own(integral::lower), upper = call.own(integral::upper);
    const T ends[] = {lower, math::select(lower < 0.0 && upper > 0.0, T{}, upper), upper};
    auto total = local<T>(call.f.width);
    for (int c = 0; c < call.f.width; ++c) total[c] = nan_unless(lower <= upper, T{});
    for (int part = 0; part < 2; ++part)
      DoubleExponential<T, SolverCall>{call, ends[part], ends[part + 1]}.add_to(total);
    for (int c = 0; c < call.f.width; ++c) call.result(0, c) = total[c];
  }

  template <class T, class SolverCall, class Span>
  static WF_TARGET void set_limit_adjoints(SolverCall& call, Span result_adjoints, Span own_adjoints) {
    auto out = local<T>(call.f.outputs);
    for (int limit = integral::lower; limit <= integral::upper; ++limit) {
      DoubleExponential<T, SolverCall>::evaluate(call, call.own(limit), T{}, out);
      const T change = result_adjoints[0] * (limit == integral::lower ? -out[0] : out[0]);
      own_adjoints[limit] = math::select(is_finite(call.own(limit)), change, T{});
    }
  }
};

}  // namespace warpfrog::solvers
