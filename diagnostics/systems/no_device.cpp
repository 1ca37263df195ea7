// Takes the place of device.cu where there is no CUDA Toolkit.
#include <stdexcept>

#include "diagnostics/systems/entry.hpp"

bool warpfrog::can_summarize_on_device() { return false; }

namespace warpfrog::diagnostics {
namespace {

[[noreturn]] void refuse() {
  throw std::runtime_error("this build cannot summarise draws on a GPU: it was made without nvcc");
}

}  // namespace

void summarize_on_device(const DrawsView&, const SummaryOptions&, std::size_t, std::span<Summary>) {
  refuse();
}

void rough_ess_on_device(const DrawsView&, std::size_t, std::span<double>) { refuse(); }

void loo_on_device(const LooDraws&, std::size_t, std::span<ObservationLoo>) { refuse(); }

}  // namespace warpfrog::diagnostics
