#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/graph/evaluate.hpp"
#include "tests/codegen/compiled.hpp"

namespace warpfrog {

using Reals = std::vector<Real>;
using State = std::span<const Real>;

// Adds one term, in which each of `results` has a weight of its own.
void add_weighted(Graph& graph, const Reals& results);

// The total and the gradient of two graphs must agree at `point`.
void expect_same(const Graph& actual, const Graph& expected, const std::vector<double>& point,
                 double tolerance);

void expect_gradient_matches_differences(const Graph& graph, const std::vector<double>& point,
                                         double tolerance);

// As `expect_kernels_match`. Where NVRTC is installed, the kernel must also compile for a GPU.
void expect_compiled_forms_match(const Graph& graph, double tolerance);

// The total and the gradient in the first lane, where the other lanes hold `others`.
std::function<Evaluation(const std::vector<double>& first, const std::vector<double>& others)>
compile_for_lanes(const Graph& graph);

}  // namespace warpfrog
