// What the host passes to the kernels. Every pointer is to device memory.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/tables.hpp"

namespace warpfrog::gpu {

// A vector in global memory takes whole sectors of four doubles.
WF_INLINE int padded_length(int dimension) { return (dimension + 3) / 4 * 4; }

// Runs chains [first_chain, first_chain + chains) of `launch` for at most `steps` gradients each.
struct ChainArguments {
  Launch launch;
  Tables tables;
  int first_chain;
  int chains;
  int steps;
  bool is_first;  // the first launch starts the chains, and later ones continue them

  int phase;  // each launch of a batched density runs one phase of one step

  // If this is not null, the kernel does not sample. It writes the density at each start here, and its
  // gradient to `launch.gradients`.
  double* log_densities;

  // The number of doubles that each chain has for its model's values and adjoints, and for its sampler.
  int value_slots;
  int adjoint_slots;
  int sampler_slots;
  int shared_vectors;  // how many of the sampler's vectors are in shared memory

  // These arrays start at chain `first_chain`. They hold all of a chain's state between launches.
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
