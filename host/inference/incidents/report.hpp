#pragma once

#include "diagnostics/verdict.hpp"
#include "host/inference/incidents/chain_incidents.hpp"
#include "host/inference/incidents/draw_incidents.hpp"

namespace warpfrog {

// Lists a finished run's rejections by line, warns of those that came after warm-up, and writes what its
// generated quantities print.
std::vector<Rejections> report_incidents(const ChainIncidents& chains, const DrawIncidents& draws,
                                         std::size_t all_draws, Verdict& verdict);

}  // namespace warpfrog
