// Transformed parameters and generated quantities, with one thread for each draw.
#pragma once

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/teams.hpp"
#include "kernels/math/checks.hpp"

namespace warpfrog::gpu {

template <class Model>
WF_INLINE void run_outputs(Thread thread, const OutputArguments& arguments) {
  const i64 row = i64{thread.block()} * output_threads + thread.index();
  if (row >= arguments.rows) return;
  const i64 lane = row % warp_size;
  const Interleaved value{arguments.memory + (row - lane) * arguments.value_slots + lane};
  for (int i = 0; i < arguments.inputs; ++i) value[i] = arguments.input_rows[row * arguments.inputs + i];
  arguments.failed[row] = math::failure_byte(Model::call(Solo(), arguments.tables, value));
  for (i64 k = 0; k < arguments.outputs; ++k) {
    arguments.output_rows[k * arguments.output_stride + row] = value[arguments.output_slots[k]];
  }
}

}  // namespace warpfrog::gpu
