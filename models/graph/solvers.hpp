// Computations whose length depends on the numbers: each traces its callback once and becomes a block
// node. A callback may use any Real of the enclosing trace, and its requirements become NaN results.
// A solver that fails rejects the point, through `require`.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/graph/real.hpp"

namespace warpfrog {

struct OdeOptions {
  bool stiff = false;
  double relative_tolerance = 1e-6;
  double absolute_tolerance = 1e-6;
  // The limit applies between each two output times.
  double max_steps = 1e6;
};

using OdeSystem = std::function<std::vector<Real>(Real time, std::span<const Real> state)>;

// Returns the state at each of `times`, which must be in order and after the initial time.
std::vector<Real> solve_ode(const OdeSystem& system, std::span<const Real> initial_state, Real initial_time,
                            std::span<const Real> times, const OdeOptions& options);

// `complement` is Stan's xc: the signed distance from x to the nearer finite limit, without cancellation.
using Integrand = std::function<Real(Real x, Real complement)>;

Real integrate(const Integrand& integrand, Real lower, Real upper, double relative_tolerance);

struct RootOptions {
  double function_tolerance = 1e-6;
  double max_steps = 200;
};

using VectorFunction = std::function<std::vector<Real>(std::span<const Real>)>;

std::vector<Real> find_root(const VectorFunction& residual, std::span<const Real> guess,
                            const RootOptions& options);

// A `while` loop: replaces the state by `step(state)` for as long as state[0] is not 0. Terms that `step`
// adds to the graph are summed over the iterations. Nothing runs where the graph's condition is false.
std::vector<Real> iterate(const VectorFunction& step, std::span<const Real> state);

}  // namespace warpfrog
