#pragma once

#include "kernels/solvers/dormand_prince.hpp"
#include "kernels/solvers/radau.hpp"

namespace warpfrog::solvers {

// The results are the state at each time in turn, and NaN from where the solver failed.
template <bool Stiff>
struct Ode {
  static constexpr bool has_limits = true;

  template <class T, class SolverCall>
  static WF_INLINE void solve(SolverCall& call) {
    for (int r = 0; call.writes(0) && r < call.sizes[field::results]; ++r)
      call.results[r] = math::splat<T>(math::not_a_number());
    if constexpr (Stiff) {
      solve_stiff<T>(call, T{} == 0.0);
    } else {
      // Stiff lanes switch to Radau. Warm-up visits rates at which an explicit method would hold up all lanes
      // for millions of steps.
      const auto stiff = solve_explicitly<T>(call);
      if (math::any(stiff)) solve_stiff<T>(call, stiff);
    }
  }

  template <class T, class SolverCall>
  static WF_FLATTEN auto solve_explicitly(SolverCall call) {
    const InitialValueProblem<T, SolverCall> problem{call};
    return DormandPrince<T, SolverCall>{problem}.solve();
  }

  template <class T, class SolverCall, class Mask>
  static WF_TARGET void solve_stiff(SolverCall& call, Mask lanes) {
    const InitialValueProblem<T, SolverCall> problem{call};
    Radau<T, SolverCall>{problem}.solve(lanes);
  }

  template <class T, class SolverCall, class Span>
  static WF_TARGET void set_limit_adjoints(SolverCall& call, Span result_adjoints, Span own_adjoints) {
    const InitialValueProblem<T, SolverCall> problem{call};
    const int states = call.f.values;
    auto state = local<T>(call.f.values);
    auto out = local<T>(call.f.outputs);
    for (int output = 0; output < problem.times(); ++output) {
      for (int i = 0; i < states; ++i) state[i] = call.results[output * states + i];
      call.extra_input(0) = problem.time(output);
      call.evaluate(state, 1, out);
      T total{};
      for (int i = 0; i < states; ++i)
        total += math::times_or_zero<T>(result_adjoints[output * states + i], out[i]);
      own_adjoints[ode::initial_state + states + output] = total;
    }
  }
};

}  // namespace warpfrog::solvers
