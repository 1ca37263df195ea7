// How a run divides the memory that was free when its card was opened. Every use may reach its share at the
// same time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "diagnostics/device_usage.hpp"
#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

// In 64ths. What they leave is for the kernels' code and stacks, cuBLAS, and the results of tasks.
enum class CardShare {
  backend = 32,       // half for the chain kernel's workspaces, and half for the chains' arrays
  points = 2,         // that the back end evaluates for the host, with their gradients
  output_values = 8,  // transformed parameters and generated quantities of all kept draws
  output_inputs = 2,  // the draws from which those are being computed
  output_kernel = 2,  // half for its workspace, and half for rows from the host
  staged_draws = 2,   // that come from the host to be summarised
  summary_scratch = 12,
};

inline std::size_t bytes_of(CardShare share, const Card& card) {
  return card.free_bytes * static_cast<std::size_t>(share) / 64;
}

// For any number of variables, each with `draws` draws in all chains together.
inline bool has_room_for_summaries(const Card& card, std::size_t draws) {
  return summary_scratch_bytes(SIZE_MAX, draws) <= bytes_of(CardShare::summary_scratch, card);
}

}  // namespace warpfrog
