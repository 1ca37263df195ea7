// Predicts the time of one leapfrog step of every chain on a GPU, from its arithmetic and the bytes that it
// moves.
#pragma once

#include "host/backends/cost.hpp"

namespace warpfrog {

// The sampler's multiply-adds in one leapfrog step of NUTS.
inline constexpr double sampler_work_per_dimension = 20;
inline constexpr double sampler_scalar_work = 150;

// The vectors of NUTS at its default depth of 10.
inline constexpr int sampler_vectors = 44;

// Sets the plan's `resident_blocks` and `shared_bytes` for a multiprocessor that holds at most `warps`.
void set_occupancy(GpuPlan& plan, const ModelCost& model, const Card& card, int warps);

double step_seconds(const ModelCost& model, const Card& card, const GpuPlan& plan);

}  // namespace warpfrog
