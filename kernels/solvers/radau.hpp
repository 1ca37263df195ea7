// Radau IIA with three stages: implicit, L-stable and of order 5 (Hairer and Wanner, section IV.8). The state
// and its tangents share one Newton matrix. Steps end on the output times, since a stiff step can be far
// longer than its interpolant is good for.
#pragma once

#include "kernels/solvers/initial_value.hpp"
#include "kernels/solvers/local_lu.hpp"

namespace warpfrog::solvers {

template <class T, class SolverCall>
struct Radau {
  using States = decltype(SolverCall::f.values);
  using Size = decltype(States{} * SolverCall::f.width);

  static constexpr int max_iterations = 10;
  // The nodes before the last, which is 1.
  static constexpr double c1 = 0.15505102572168219, c2 = 0.64494897427831781;
  // The inverse of the Butcher matrix has the eigenvalues gamma and alpha +- i beta.
  static constexpr double gamma = 3.6378342527444957, alpha = 2.6810828736277521, beta = 3.0504301992474106;

  const InitialValueProblem<T, SolverCall>& problem;
  SolverCall& call = problem.call;
  States n = call.f.values;
  Size m = call.extended_size();
  Local<T, Size> y{m}, dy{m}, point{m};
  // These hold the three stages minus y, those of the last accepted step, and Newton's corrections.
  Local<T, decltype(m + m + m)> z{m + m + m}, last_z{m + m + m}, change{m + m + m};
  // Newton's matrix splits into a real one and a complex one, which is kept as a real one of twice the size.
  LocalLu<T, States> real{n};
  LocalLu<T, decltype(n + n)> complex{n + n};

  template <class Mask>
  WF_TARGET void solve(Mask alive) {
    Stepper<T> stepper{call.own(ode::initial_time), problem.start(y, dy), call.own(ode::max_steps)};
    // The error estimate has order 3, so at a tight tolerance it is far above the true error.
    const T tolerance = math::fmax(problem.relative_tolerance,
                                   0.1 * math::exp(2.0 / 3 * math::log(problem.relative_tolerance)));
    T last_h{};
    for (int k = 0; k < 3 * m; ++k) last_z[k] = T{};
    for (int output = 0; output < problem.times(); ++output) {
      const T end = problem.time(output);
      for (stepper.steps = T{};;) {
        alive = alive && (stepper.t >= end || stepper.can_go_on());
        const Mask running = alive && stepper.t < end;
        if (!math::any(running)) break;
        // The steps up to the output are made equal, so that no tiny step is left at the end.
        const T t = stepper.t, later_steps = math::floor(0.95 * (end - t) / stepper.h);
        const T reach = math::select(later_steps > 0.0, t + (end - t) / (later_steps + 1.0), end),
                h = reach - t;
        factor(t, h);
        predict(h / last_h);
        const T penalty = iterate(running, t, h);
        const Mask accepted = stepper.judge(running, h, penalty + squared_error(h, tolerance), 4);
        stepper.t = math::select(accepted, reach, t);
        last_h = math::select(accepted, h, last_h);
        for (int k = 0; k < 3 * m; ++k) last_z[k] = math::select(accepted, z[k], last_z[k]);
        for (int k = 0; k < m; ++k) y[k] = math::select(accepted, y[k] + z[2 * m + k], y[k]);
        slope(stepper.t, y, dy);
      }
      problem.store(output, alive && stepper.t == end, [&](int k) { return y[k]; });
    }
  }

  WF_FLATTEN void slope(T t, const T* at, T* result) { problem.slope(t, at, result); }

  WF_TARGET void factor(T t, T h) {
    auto out = local<T>(call.f.outputs);
    call.extra_input(0) = t;
    call.evaluate(y, call.f.width, out);
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) {
        // An infinite partial, as of sqrt at zero, becomes 0: Newton's method needs no exact Jacobian.
        const T partial = out[call.partial(i, j)], jacobian = math::select(is_finite(partial), partial, T{});
        const T unit = i == j ? 1.0 / h : T{};
        real(i, j) = gamma * unit - jacobian;
        complex(i, j) = complex(n + i, n + j) = alpha * unit - jacobian;
        complex(n + i, j) = beta * unit;
        complex(i, n + j) = -beta * unit;
      }
    }
    real.factor();
    complex.factor();
  }

  // Guesses the stages by extending the last step's collocation polynomial, unless it was much shorter.
  WF_TARGET void predict(T ratio) {
    const double nodes[] = {c1, c2, 1};
    for (int stage = 0; stage < 3; ++stage) {
      const T s = 1.0 + nodes[stage] * math::select(ratio < 10.0, ratio, T{});
      const T w1 = s * (s - c2) * (s - 1.0) * (1 / (c1 * (c1 - c2) * (c1 - 1)));
      const T w2 = s * (s - c1) * (s - 1.0) * (1 / (c2 * (c2 - c1) * (c2 - 1)));
      const T w3 = s * (s - c1) * (s - c2) * (1 / ((1 - c1) * (1 - c2))) - 1.0;
      for (int k = 0; k < m; ++k)
        z[stage * m + k] = w1 * last_z[k] + w2 * last_z[m + k] + w3 * last_z[2 * m + k];
    }
  }

  // Finds Newton's correction to z, in the basis of the Butcher matrix's eigenvectors.
  WF_TARGET void find_change(T t, T h) {
    const double nodes[] = {c1, c2, 1};
    T* const rows = change;
    for (int stage = 0; stage < 3; ++stage) {
      for (int k = 0; k < m; ++k) point[k] = y[k] + z[stage * m + k];
      slope(t + nodes[stage] * h, point, rows + stage * m);
    }
    const T per_step = 1.0 / h;
    for (int k = 0; k < m; ++k) {
      constexpr double root = 2.4494897427831781;  // sqrt(6)
      const T z1 = z[k] * per_step, z2 = z[m + k] * per_step, z3 = z[2 * m + k] * per_step;
      const T r1 = rows[k] - ((2 + root / 2) * z1 + (29 * root - 36) / 30 * z2 + (6 - 4 * root) / 15 * z3);
      const T r2 =
          rows[m + k] - (-(29 * root + 36) / 30 * z1 + (2 - root / 2) * z2 + (6 + 4 * root) / 15 * z3);
      const T r3 = rows[2 * m + k] - ((8 * root / 3 - 1) * z1 - (8 * root / 3 + 1) * z2 + 5.0 * z3);
      rows[k] = 4.178718591551914 * r1 + 0.3276828207610561 * r2 + 0.5233764454994527 * r3;
      rows[m + k] = r3 - rows[k];
      rows[2 * m + k] = -0.5028726349457739 * r1 + 2.571926949855608 * r2 - 0.5960392048282231 * r3;
    }
    real.solve(call.f, rows, call.f.width);
    complex.solve(call.f, rows + m, call.f.width);
    for (int k = 0; k < m; ++k) {
      const T w1 = rows[k], w2 = rows[m + k], w3 = rows[2 * m + k];
      rows[k] = 0.09443876248897477 * w1 - 0.1412552950209543 * w2 - 0.030029194105146772 * w3;
      rows[m + k] = 0.2502131229653318 * w1 + 0.20412935229379975 * w2 + 0.38294211275726187 * w3;
      rows[2 * m + k] = w1 + w2;
    }
  }

  // Solves for the stages. Returns 0 where it converged, and elsewhere an error that halves the step or more.
  template <class Mask>
  WF_TARGET T iterate(Mask running, T t, T h) {
    T penalty = math::splat<T>(100), previous{};
    for (int iteration = 0; iteration < max_iterations && math::any(running); ++iteration) {
      find_change(t, h);
      for (int k = 0; k < 3 * m; ++k) z[k] = math::select(running, z[k] + change[k], z[k]);
      const T size = problem.squared_norm([&](int k) {
        return (math::abs(change[k]) + math::abs(change[m + k]) + math::abs(change[2 * m + k])) /
               problem.allowed_error(y[k], y[k] + z[2 * m + k], problem.relative_tolerance);
      });
      const Mask converged = running && size < 0.25;
      penalty = math::select(converged, T{}, penalty);
      // The tangents settle one iteration after the state, so early growth is no sign of divergence.
      running = running && !converged && size < (iteration < 3 ? math::splat<T>(math::infinity()) : previous);
      previous = size;
    }
    return penalty;
  }

  WF_TARGET T squared_error(T h, T tolerance) {
    const T per_step = 1.0 / h;
    for (int k = 0; k < m; ++k) {
      point[k] =
          dy[k] +
          (-10.048809399827416 * z[k] + 1.382142733160749 * z[m + k] - 1.0 / 3 * z[2 * m + k]) * per_step;
    }
    real.solve(call.f, point, call.f.width);
    return problem.squared_norm(
        [&](int k) { return point[k] / problem.allowed_error(y[k], y[k] + z[2 * m + k], tolerance); });
  }
};

}  // namespace warpfrog::solvers
