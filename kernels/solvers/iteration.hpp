// A loop whose length depends on the parameters.
#pragma once

#include "kernels/solvers/function.hpp"

namespace warpfrog::solvers {

// The state is both argument and result. Its first number is 1 to go on, 0 at the end, and NaN on failure.
struct Iteration {
  static constexpr bool has_limits = false;
  static constexpr int max_rounds = 1000000;

  template <class T, class SolverCall>
  static WF_FLATTEN void solve(SolverCall& call) {
    auto state = local<T>(call.extended_size()), next = local<T>(call.extended_size());
    call.load_extended(0, state);
    for (int round = 0; round < max_rounds; ++round) {
      const auto running = state[0] == 1.0;
      if (!math::any(running)) break;
      // A variable that is not yet assigned is NaN, and must not spoil the tangents of the others.
      call.apply(state, next, [](T partial, T tangent) {
        return math::select(partial != 0.0 && tangent != 0.0, partial * tangent, T{});
      });
      call.each_entry([&](int k) { state[k] = math::select(running, next[k], state[k]); });
    }
    state[0] = nan_unless<T>(state[0] == 0.0, T{});
    call.each([&](int i, int c) { call.result(i, c) = state[i * call.f.width + c]; });
  }
};

}  // namespace warpfrog::solvers
