// The statistics as compiled for each system. They take `batch_size` variables at a time.
#pragma once

#include <cstddef>
#include <span>

#include "diagnostics/summary.hpp"

namespace warpfrog::diagnostics {

void summarize_on_host(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                       std::span<Summary> summaries);
void summarize_on_device(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                         std::span<Summary> summaries);

void rough_ess_on_host(const DrawsView& draws, std::size_t batch_size, std::span<double> ess);
void rough_ess_on_device(const DrawsView& draws, std::size_t batch_size, std::span<double> ess);

}  // namespace warpfrog::diagnostics
