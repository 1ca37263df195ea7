#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/tables.hpp"

namespace warpfrog {

// A model's kernel behind a plain pointer, so that one compiled sampler serves every model. The arguments
// hold one double for each lane in every slot.
using LaneFunction = void(Tables tables, double* value, double* adjoint, double* result);

// A model's `sweep_integers` behind a plain pointer. `order` points to a SweepOrder of lanes.
using LaneSweep = void(Tables tables, double* value, double* adjoint, const void* order, double* result);

// What one CPU thread needs to run its share of a launch. Arrays are aligned for SIMD vectors, and `value`
// and `adjoint` have at least `MetricView::stride()` slots.
struct LaneJob {
  const Launch* launch;
  LaneFunction* log_density;
  Tables tables;
  double* value;
  double* adjoint;
  double* workspaces;          // one for each lane
  int* next_chain;             // shared by all threads
  LaneSweep* sweep;            // null without integer parameters
  double gradients_per_sweep;  // the cost of one sweep, in gradients
};

}  // namespace warpfrog
