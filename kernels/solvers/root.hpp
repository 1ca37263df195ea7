// Finds a root by Powell's dogleg method: Newton's step where the linear model can be trusted, bent towards
// steepest descent elsewhere.
#pragma once

#include "kernels/solvers/local_lu.hpp"

namespace warpfrog::solvers {

// The solver's own arguments.
namespace root {
enum Argument { function_tolerance, max_steps, guess };
}

template <class T, class SolverCall>
struct Dogleg {
  using Size = decltype(SolverCall::f.values);

  SolverCall& call;
  Size n = call.f.values;
  Local<T, Size> x{n}, trial{n}, newton{n}, descent{n}, step{n};
  // The function's outputs at x and at the trial point.
  Local<T, decltype(SolverCall::f.outputs)> here{call.f.outputs}, there{call.f.outputs};
  LocalLu<T, Size> lu{n};

  // Steps continue past the tolerance until they are lost in rounding, so the root is a smooth function.
  WF_TARGET void solve() {
    for (int i = 0; i < n; ++i) x[i] = call.own(root::guess + i);
    call.evaluate(x, 1, here);
    T residual = dot(here, here), radius = 100.0 * (1.0 + math::sqrt(dot(x, x)));
    const T max_steps = call.own(root::max_steps);
    auto running = residual > 0.0 && is_finite(residual);
    for (double steps = 1; math::any(running); ++steps) {
      choose_step(radius);
      for (int i = 0; i < n; ++i) trial[i] = x[i] + step[i];
      call.evaluate(trial, 1, there);
      const T length = math::sqrt(dot(step, step)), reached = dot(there, there);
      const T promised = residual - squared_image(step, here);
      radius =
          math::select(residual - reached > 0.25 * promised, math::fmax(radius, 2.0 * length), 0.25 * length);
      const auto accepted = running && reached < residual;
      auto moves = !running && running;
      for (int i = 0; i < n; ++i) {
        moves = moves || math::abs(step[i]) > 1e-13 * math::abs(x[i]);
        x[i] = math::select(accepted, trial[i], x[i]);
      }
      for (int k = 0; k < call.f.outputs; ++k) here[k] = math::select(accepted, there[k], here[k]);
      residual = math::select(accepted, reached, residual);
      running = running && moves && residual > 0.0 && steps < max_steps;
    }
    store(math::sqrt(residual) <= call.own(root::function_tolerance));
  }

  WF_INLINE T dot(const T* a, const T* b) const {
    T sum{};
    for (int i = 0; i < n; ++i) sum += a[i] * b[i];
    return sum;
  }

  // The squared length of J v + offset, where a null offset is zero.
  WF_TARGET T squared_image(const T* v, const T* offset) {
    T sum{};
    for (int i = 0; i < n; ++i) {
      const T row = dot(&here[call.partial(i, 0)], v) + (offset != nullptr ? offset[i] : T{});
      sum += row * row;
    }
    return sum;
  }

  // Replaces the columns of `rows` by minus the Jacobian's inverse times them.
  WF_INLINE void divide(T* rows, int columns) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) lu(i, j) = -here[call.partial(i, j)];
    }
    lu.factor();
    lu.solve(call.f, rows, columns);
  }

  WF_TARGET void choose_step(T radius) {
    for (int j = 0; j < n; ++j) {
      newton[j] = here[j];
      descent[j] = T{};
      for (int i = 0; i < n; ++i) descent[j] -= here[call.partial(i, j)] * here[i];
    }
    divide(newton, 1);
    const T slope = dot(descent, descent), longest = radius / math::sqrt(slope);
    const T scale = math::fmin(slope / squared_image(descent, nullptr), longest);
    for (int i = 0; i < n; ++i) {
      descent[i] *= scale;
      step[i] = newton[i] - descent[i];
    }
    // Find how far along the second leg the edge of the trust region lies.
    const T along = dot(descent, step), room = radius * radius - dot(descent, descent);
    const T fraction = room / (along + math::sqrt(along * along + dot(step, step) * room));
    const auto whole = dot(newton, newton) <= radius * radius;
    const auto bends = scale < longest && fraction > 0.0;
    for (int i = 0; i < n; ++i)
      step[i] = math::select(whole, newton[i], descent[i] + math::select(bends, fraction * step[i], T{}));
  }

  // The tangents follow from the implicit function theorem.
  template <class Mask>
  WF_TARGET void store(Mask found) {
    auto tangents = local<T>(call.extended_size());
    call.each([&](int i, int c) { tangents[i * call.f.width + c] = call.direct(here, i, c); });
    if (call.f.width > 1) divide(tangents, call.f.width);
    call.each([&](int i, int c) {
      call.result(i, c) = nan_unless<T>(found, c == 0 ? x[i] : tangents[i * call.f.width + c]);
    });
  }
};

struct Root {
  static constexpr bool has_limits = false;

  template <class T, class SolverCall>
  static WF_INLINE void solve(SolverCall& call) {
    Dogleg<T, SolverCall>{call}.solve();
  }
};

}  // namespace warpfrog::solvers
