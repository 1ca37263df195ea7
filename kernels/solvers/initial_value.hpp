// What the ODE methods share: the problem with its sensitivity equations, and the control of steps.
#pragma once

#include "kernels/solvers/function.hpp"

namespace warpfrog::solvers {

// The solver's own arguments. The output times follow the initial state.
namespace ode {
enum Argument { relative_tolerance, absolute_tolerance, max_steps, initial_time, initial_state };
}

template <class T, class SolverCall>
struct InitialValueProblem {
  SolverCall& call;
  T relative_tolerance = math::fmax(call.own(ode::relative_tolerance), math::splat<T>(100 * epsilon));
  T absolute_tolerance = call.own(ode::absolute_tolerance);

  WF_INLINE int times() const { return call.sizes[field::results] / call.f.values; }
  WF_INLINE T time(int index) const { return call.own(ode::initial_state + call.f.values + index); }

  WF_INLINE void slope(T t, const T* y, T* dy) const {
    call.extra_input(0) = t;
    call.apply(y, dy, [](T partial, T tangent) { return partial * tangent; });
  }

  WF_INLINE T allowed_error(T before, T after, T relative) const {
    const T a = math::abs(before), b = math::abs(after);
    return absolute_tolerance + relative * math::select(a > b, a, b);
  }

  // Dividing by the number of states alone means that tangents never loosen the tolerance.
  template <class Entry>
  WF_INLINE T squared_norm(Entry entry) const {
    T sum{};
    call.each_entry([&](int k) {
      const T x = entry(k);
      sum += x * x;
    });
    return sum * (1.0 / call.f.values);
  }

  // Sets the initial state and its slope. Returns a first step size, or NaN if either is not finite.
  WF_TARGET T start(T* y, T* dy) const {
    const T t = call.own(ode::initial_time);
    const int width = call.f.width;
    call.load_extended(ode::initial_state, y);
    // The tangent by the initial time starts as minus the slope, so it needs a second pass.
    for (bool again = true, first = true; again; first = false) {
      slope(t, y, dy);
      again = first && width > 1 && call.is_by(width - 1, ode::initial_time);
      for (int i = 0; again && i < call.f.values; ++i) y[(i + 1) * width - 1] = -dy[i * width];
    }
    T size{}, speed{}, total{};
    call.each([&](int i, int c) {
      const int k = i * width + c;
      total += y[k] + dy[k];
      if (c > 0) return;
      const T weight = 1.0 / allowed_error(y[k], y[k], relative_tolerance);
      size += math::abs(y[k]) * weight;
      speed += math::abs(dy[k]) * weight;
    });
    const T guess = 0.05 * (size + 1.0) / speed, longest = 0.02 * (time(times() - 1) - t);
    return nan_unless(is_finite(total + longest), math::select(guess < longest, guess, longest));
  }

  template <class Mask, class Entry>
  WF_INLINE void store(int output, Mask mask, Entry entry) const {
    call.each([&](int i, int c) {
      if (!call.writes(c)) return;
      T& result = call.result(output * call.f.values + i, c);
      result = math::select(mask, entry(i * call.f.width + c), result);
    });
  }
};

// Each lane's time and step size, and whether it can go on.
template <class T>
struct Stepper {
  // A trial step may leave the function's domain. After this many such trials, the lane gives up.
  static constexpr double max_undefined_trials = 100;

  T t, h, max_steps;
  T steps{}, undefined_trials{};
  // A step does not grow straight after a rejection.
  T max_growth = math::splat<T>(10);

  WF_INLINE auto can_go_on() const {
    return h > 4 * epsilon * math::abs(t) + 1e-300 && steps < max_steps &&
           undefined_trials < max_undefined_trials;
  }

  // Sets the next step size after a trial whose error scales as tried^order. Returns the accepted lanes.
  template <class Mask>
  WF_INLINE auto judge(Mask running, T tried, T squared_error, double order) {
    const auto accepted = running && squared_error <= 1.0;
    const T ideal = 0.9 * math::exp(math::log(squared_error) * (-0.5 / order));
    const T factor =
        math::select(ideal > 0.2, math::select(ideal < max_growth, ideal, max_growth), math::splat<T>(0.2));
    // Rounding can stretch a trial beyond h, so the smaller is used and rejections still end. A trial that
    // was cut short to meet an output time is no reason to shrink h.
    const T proposed = factor * math::select(tried < h, tried, h);
    h = math::select(!running || (factor >= 1.0 && proposed < h), h, proposed);
    max_growth = math::select(running, 1.0 + 9.0 * count<T>(accepted), max_growth);
    steps += count<T>(accepted);
    undefined_trials += count<T>(running && math::is_nan(squared_error));
    return accepted;
  }
};

}  // namespace warpfrog::solvers
