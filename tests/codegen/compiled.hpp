// Compiles a graph's kernel and runs it on lanes, and on a team of real threads.
#pragma once

#include <functional>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

Graph trace(int inputs, const std::function<void(Graph&, const std::vector<Real>&)>& model);

// Seeded standard normal numbers, as data.
std::vector<Real> normal_data(int count, unsigned seed);

// Its kernel must compile for a GPU. Skips the test where there is no NVRTC.
void expect_cubin(const Graph& graph);

// Both forms of the kernel must give what `evaluate` gives, at seeded points near `centre`.
void expect_kernels_match(const Graph& graph, double tolerance = 1e-11,
                          const std::vector<double>& centre = {});

// The same for a graph with array nodes, against one without.
void expect_kernels_match(const Graph& graph, const Graph& reference, double tolerance = 1e-11,
                          const std::vector<double>& centre = {});

}  // namespace warpfrog
