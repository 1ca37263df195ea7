// What warm-up reads from the recent draws of all chains.
#pragma once

#include <cstddef>
#include <vector>

#include "host/inference/adaptation/stragglers.hpp"
#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

// The chains that are not stragglers, or else the densest quarter.
std::vector<std::size_t> trusted_chains(const std::vector<Standing>& standings);

// Evenly spaced draws of `chains`, up to enough for any metric.
MetricSamples collect_samples(const History& history, const std::vector<std::size_t>& chains);

// The largest ratio, among the coordinates and the log density, of the variance between halves of chains to
// the variance within them. For chains in equilibrium it is about the autocorrelation time over the length of
// a half.
double disagreement(const History& history);

// Of the slowest coordinate, as if each draw depended on the last one alone.
double autocorrelation_time(const History& history);

}  // namespace warpfrog
