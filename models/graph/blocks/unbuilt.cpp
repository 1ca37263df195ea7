#include "models/error.hpp"
#include "models/graph/solvers.hpp"

namespace warpfrog {

std::vector<Real> solve_ode(const OdeSystem&, std::span<const Real>, Real, std::span<const Real>,
                            const OdeOptions&) {
  throw UserError("ODE solvers are not supported");
}

Real integrate(const Integrand&, Real, Real, double) { throw UserError("integrate_1d is not supported"); }

std::vector<Real> find_root(const VectorFunction&, std::span<const Real>, const RootOptions&) {
  throw UserError("algebraic solvers are not supported");
}

std::vector<Real> iterate(const VectorFunction&, std::span<const Real>) {
  throw UserError("a while loop whose condition depends on a parameter is not supported");
}

}  // namespace warpfrog
