// The statistics as compiled for each system. They take `batch_size` variables at a time.
#pragma once

#include <cstddef>
#include <span>

#include "diagnostics/loo.hpp"
#include "diagnostics/summary.hpp"

namespace warpfrog::diagnostics {

// Throws UserError for more draws than a sort can count.
void check_size(const DrawsView& draws);

// Throws if the GPU is asked for and cannot be used.
bool runs_on_device(const DrawsView& draws, bool use_device);

std::size_t device_batch_size(const DrawsView& draws);

void summarize_on_host(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                       std::span<Summary> summaries);
void summarize_on_device(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                         std::span<Summary> summaries);

void rough_ess_on_host(const DrawsView& draws, std::size_t batch_size, std::span<double> ess);
void rough_ess_on_device(const DrawsView& draws, std::size_t batch_size, std::span<double> ess);

void loo_on_host(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations);
void loo_on_device(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations);

}  // namespace warpfrog::diagnostics
