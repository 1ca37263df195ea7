// What the host passes to the kernels. Every pointer is to device memory.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/tables.hpp"

namespace warpfrog::gpu {

// Runs chains [first_chain, first_chain + chains) of `launch` for at most `steps` gradients each.
struct ChainArguments {
  Launch launch;
  Tables tables;
  int first_chain;
  int chains;
  int steps;
  bool is_first;  // later launches carry on where it stopped

  int phase;  // of a batched density, whose launches are each one phase of one step

  // Where this is not null there is no sampling: the density at each start goes here, and its gradient to
  // `launch.gradients`.
  double* log_densities;

  // Doubles for each chain.
  int value_slots;
  int adjoint_slots;
  int sampler_slots;
  bool sampler_is_shared;

  // These count from `first_chain`. Shared memory does not outlast a launch, so the sampler's vectors wait
  // here in any case.
  double* model_memory;
  double* sampler_memory;
  void* parked_chains;
  int* running;
};

struct OutputArguments {
  Tables tables;
  int rows;
  int inputs;
  int value_slots;
  int outputs;
  i64 output_stride;
  const int* output_slots;
  const double* input_rows;  // [row][input]
  double* memory;            // `value_slots` for each thread of the grid
  double* output_rows;       // [output][row], with outputs `output_stride` apart
  unsigned char* failed;     // [row]
};

constexpr int output_threads = 64;

}  // namespace warpfrog::gpu
