// Constrained parameters, transformed parameters and generated quantities, from unconstrained draws.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/stage.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

struct OutputElement {
  std::string name;
  int index;  // among all the model's outputs
  Variable::Role role;
  bool is_kept;
};

// Of the random numbers in generated quantities. Below 2^53 for the most chains and draws that a run may
// have.
inline std::uint64_t stream_of(std::size_t chain, std::size_t draw) { return ((draw + 1) << 21) + chain; }

// The variables named in `keep`, or all. Throws UserError for a name that the model does not have.
std::vector<Variable> kept_variables(const Model& model, const std::vector<std::string>& keep);

// One draw as a point of the model, whose integers come last.
std::vector<double> point_of(const History& history, std::size_t draw, std::size_t chain);

class Outputs {
 public:
  Outputs(const Model& model, const std::vector<Variable>& kept, Device& device, std::uint32_t seed);

  // Those of the kept variables, and those of all parameters, which the verdict needs.
  const std::vector<OutputElement>& elements() const { return elements_; }

  // How many of them take room of their own. The rest are parameters with no constraint.
  std::size_t computed_count() const { return computed_.size(); }

  Stage& stage() const { return stage_; }

  // A column for each element, some of which are those of `points`. The values of a draw do not depend on
  // how many others there are.
  DrawTable compute(const DrawTable& points, const DrawStorage& storage) const;

  // From then on, generated quantities that need the interpreter are left as NaN.
  void hurry_after(std::chrono::steady_clock::duration time) {
    deadline_ = std::chrono::steady_clock::now() + time;
  }
  bool has_hurried() const { return has_hurried_; }

  // What `compute` gave, once its points have moved to another table.
  DrawTable rebased(const DrawTable& values, const DrawTable& points) const;

 private:
  // Consecutive elements, as columns of the points or of the computed values.
  struct Run {
    bool is_computed;
    IndexRange columns;
  };

  void find_runs(const std::optional<Graph>& graph);
  DrawTable compute_rest(const DrawTable& points, const DrawStorage& storage) const;
  DrawTable assemble(const DrawTable& computed, const DrawTable& points) const;

  // `values` is [element][chain][draw], for points that begin with the draw `first_draw` of each chain.
  void compute_part(const DrawTable& points, std::size_t first_draw, std::size_t block, double* values) const;

  // `inputs` has a point, the seed and a stream in each row. Element k of row r goes to values[k * stride +
  // r].
  void run_kernel(std::span<const double> inputs, double* values, std::size_t stride) const;
  void interpret(std::span<const double> inputs, double* values, std::size_t stride) const;

  const Model& model_;
  std::uint32_t seed_;
  mutable Stage stage_;
  std::vector<OutputElement> elements_;
  std::vector<Run> runs_;
  std::vector<const OutputElement*> computed_;
  std::size_t all_outputs_ = 0;
  std::unique_ptr<OutputKernel> kernel_;  // null where the outputs cannot be traced
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
  mutable std::atomic<bool> has_hurried_ = false;
};

}  // namespace warpfrog
