#pragma once

#include "models/codegen/kernel.hpp"
#include "models/graph/integers/blankets.hpp"

namespace warpfrog {

// Emits the log density, whose gradient by an integer is 0. If there are integers, the source also defines
//
//   template <class T, class Team, class Memory>
//   T sweep_integers(const Team& team, Tables tables, Memory value, Memory adjoint, const SweepOrder<T>&
//   order);
//
// which updates them in `value`, uses `adjoint` as scratch, and returns `Sweep::log_chance`.
// A kernel with integers is always in double precision.
Kernel emit_log_density(const IntegerPlan& plan, Sharing sharing, bool with_gradient = true,
                        Precision precision = Precision::full);

}  // namespace warpfrog
