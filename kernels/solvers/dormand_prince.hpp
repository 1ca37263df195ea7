// The explicit Runge-Kutta pair of orders 5 and 4 by Dormand and Prince (1980), with Shampine's interpolant.
// Lanes step freely past the output times, so none waits for another until the end.
#pragma once

#include "kernels/solvers/initial_value.hpp"

namespace warpfrog::solvers {

template <class T, class SolverCall>
struct DormandPrince {
  using Vector = Local<T, decltype(SolverCall::f.values * SolverCall::f.width)>;

  // A lane is stiff once stability has limited this many steps, and at least as many remain.
  static constexpr double stiff_steps = 100;

  const InitialValueProblem<T, SolverCall>& problem;
  SolverCall& call = problem.call;
  Vector y{call.extended_size()}, next{call.extended_size()}, k1{call.extended_size()},
      k2{call.extended_size()}, k3{call.extended_size()}, k4{call.extended_size()}, k5{call.extended_size()},
      k6{call.extended_size()}, k7{call.extended_size()};

  // Returns the lanes in which it gave up because the system is stiff.
  WF_INLINE auto solve() {
    const T end = problem.time(problem.times() - 1);
    Stepper<T> stepper{call.own(ode::initial_time), problem.start(y, k1), call.own(ode::max_steps)};
    T limited_steps{};
    auto running = stepper.can_go_on(), stiff = running && !running;
    for (int first_output = 0; math::any(running);) {
      const T t = stepper.t, reach = math::select(t + 1.01 * stepper.h < end, t + stepper.h, end),
              h = reach - t;
      const auto at_stability_limit = try_step(t, h);
      const auto accepted = stepper.judge(running, h, squared_error(h), 5);
      const auto passed_output = interpolate(first_output, running, accepted, t, reach);
      call.each_entry([&](int k) {
        y[k] = math::select(accepted, next[k], y[k]);
        k1[k] = math::select(accepted, k7[k], k1[k]);
      });
      stepper.t = math::select(accepted, reach, t);
      stepper.steps = math::select(passed_output, T{}, stepper.steps);
      limited_steps += count<T>(accepted && at_stability_limit);
      running = running && stepper.t < end && stepper.can_go_on();
      stiff = stiff || (running && accepted && at_stability_limit && limited_steps > stiff_steps &&
                        end - reach > stiff_steps * h);
      running = running && !stiff;
    }
    return stiff;
  }

  template <class Increment>
  WF_INLINE void stage(T t, T h, T* slope, Increment increment) {
    call.each_entry([&](int k) { next[k] = y[k] + h * increment(k); });
    problem.slope(t, next, slope);
  }

  // Tries a step, and returns the lanes in which it is as long as stability allows. The last two stages are
  // at the same time, so they measure the Jacobian's largest eigenvalue (Hairer and Wanner, section IV.2).
  WF_INLINE auto try_step(T t, T h) {
    stage(t + 0.2 * h, h, k2, [&](int k) { return 0.2 * k1[k]; });
    stage(t + 0.3 * h, h, k3, [&](int k) { return 3.0 / 40 * k1[k] + 9.0 / 40 * k2[k]; });
    stage(t + 0.8 * h, h, k4,
          [&](int k) { return 44.0 / 45 * k1[k] - 56.0 / 15 * k2[k] + 32.0 / 9 * k3[k]; });
    stage(t + 8.0 / 9 * h, h, k5, [&](int k) {
      return 19372.0 / 6561 * k1[k] - 25360.0 / 2187 * k2[k] + 64448.0 / 6561 * k3[k] - 212.0 / 729 * k4[k];
    });
    stage(t + h, h, k6, [&](int k) {
      return 9017.0 / 3168 * k1[k] - 355.0 / 33 * k2[k] + 46732.0 / 5247 * k3[k] + 49.0 / 176 * k4[k] -
             5103.0 / 18656 * k5[k];
    });
    auto sixth = local<T>(call.f.values);
    call.f.repeat(call.f.values, [&](int i) { sixth[i] = next[i * call.f.width]; });
    stage(t + h, h, k7, [&](int k) {
      return 35.0 / 384 * k1[k] + 500.0 / 1113 * k3[k] + 125.0 / 192 * k4[k] - 2187.0 / 6784 * k5[k] +
             11.0 / 84 * k6[k];
    });
    T rise{}, run{};
    call.f.repeat(call.f.values, [&](int i) {
      const int k = i * call.f.width;
      rise += math::abs(k7[k] - k6[k]);
      run += math::abs(next[k] - sixth[i]);
    });
    return h * rise > 2.0 * run;
  }

  WF_INLINE T squared_error(T h) {
    return problem.squared_norm([&](int k) {
      const T difference = 71.0 / 57600 * k1[k] - 71.0 / 16695 * k3[k] + 71.0 / 1920 * k4[k] -
                           17253.0 / 339200 * k5[k] + 22.0 / 525 * k6[k] - 1.0 / 40 * k7[k];
      return h * difference / problem.allowed_error(y[k], next[k], problem.relative_tolerance);
    });
  }

  // Stores the outputs in (t, reach], and returns the lanes that had any. `first` skips finished outputs.
  template <class Mask>
  WF_INLINE Mask interpolate(int& first, Mask running, Mask accepted, T t, T reach) {
    const int times = problem.times();
    while (first < times && !math::any(running && problem.time(first) > t)) ++first;
    const T h = reach - t, per_step = 1.0 / h;
    // The second stage is no longer needed, so its memory is reused.
    T* const quartic = k2;
    call.each_entry([&](int k) {
      quartic[k] = -12715105075.0 / 11282082432 * k1[k] + 87487479700.0 / 32700410799 * k3[k] -
                   10690763975.0 / 1880347072 * k4[k] + 701980252875.0 / 199316789632 * k5[k] -
                   1453857185.0 / 822651844 * k6[k] + 69997945.0 / 29380423 * k7[k];
    });
    Mask passed = accepted && !accepted;
    for (int output = first; output < times; ++output) {
      const T time = problem.time(output);
      const Mask reached = accepted && time <= reach, inside = reached && time > t;
      if (!math::any(reached)) break;
      if (!math::any(inside)) continue;
      passed = passed || inside;
      // The interpolant is Hermite's cubic, plus a term that vanishes with its slope at both ends.
      const T s = (time - t) * per_step, r = 1.0 - s, bubble = h * s * r;
      problem.store(output, inside, [&](int k) {
        return y[k] + (s * s * (1.0 + 2.0 * r) * (next[k] - y[k]) + bubble * r * k1[k] - bubble * s * k7[k] +
                       bubble * s * r * quartic[k]);
      });
    }
    return passed;
  }
};

}  // namespace warpfrog::solvers
