// The adaptation of ChEES-HMC (Hoffman, Radul and Sountsov 2021).
#pragma once

#include <span>

#include "kernels/samplers/launch.hpp"

namespace warpfrog {

// One step of gradient ascent on the logarithm of the longest integration time, from what each chain
// measured.
double adapt_trajectory(double trajectory, std::span<const Chees> chains);

}  // namespace warpfrog
