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
#include "host/inference/incidents/draw_incidents.hpp"
#include "kernels/tasks/rows.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

struct OutputElement {
  std::string name;
  int index;  // among all the model's outputs
  Variable::Role role;
  bool is_kept;
};

// The variables named in `keep`, or all. Throws UserError for a name that the model does not have.
std::vector<Variable> kept_variables(const Model& model, const std::vector<std::string>& keep);

// One draw as a point of the model, whose integers come last.
std::vector<double> point_of(const History& history, std::size_t draw, std::size_t chain);

class Outputs {
 public:
  Outputs(const Model& model, const std::vector<Variable>& kept, Device& device, std::uint32_t seed);

  // The elements of the kept variables, and of all parameters, which the verdict needs.
  const std::vector<OutputElement>& elements() const { return elements_; }

  // How many elements need storage of their own. The rest are parameters with no constraint.
  std::size_t computed_count() const { return computed_.size(); }

  Stage& stage() const { return stage_; }

  // Returns a column for each element, sharing some with `points`. The values of a draw do not depend on how
  // many other draws there are. Throws UserError if a draw reaches a fault.
  DrawTable compute(const DrawTable& points, const DrawStorage& storage) const;

  // The computed columns for draws on a GPU, where they stay until they are read. Empty if the host must
  // compute them: they need the interpreter, a requirement failed, or there is no room.
  std::optional<DrawTable> compute_on_card(const DrawsOnCard& draws, const DrawStorage& storage) const;
  // Visits every element's draws where they lie on the GPU. `compute_on_card` must have succeeded.
  void for_each_block_on_card(const DrawsOnCard& draws, std::size_t walkers, const VisitBlock& visit) const;
  // Copies the last result of `compute_on_card` to the host, so that it can outlive the device.
  void leave_card() const;

  // Returns a column for each element, taken from `computed` or from `points`.
  DrawTable assemble(const DrawTable& computed, const DrawTable& points) const;

  // The failures and prints among the draws that were computed last.
  const DrawIncidents& incidents() const { return incidents_; }

  // Once `time` has passed, generated quantities that need the interpreter are left as NaN.
  void hurry_after(std::chrono::steady_clock::duration time) {
    deadline_ = std::chrono::steady_clock::now() + time;
  }
  bool has_hurried() const { return has_hurried_; }

  // Returns `values`, a result of `compute`, with its shared columns taken from the new table `points`.
  DrawTable rebased(const DrawTable& values, const DrawTable& points) const;

 private:
  // Consecutive elements, as columns of the points or of the computed values.
  struct Run {
    bool is_computed;
    IndexRange columns;
  };

  class CardValues;

  // Each row of inputs has the seed and the random stream after its point.
  static constexpr std::size_t random_inputs = 2;
  // This many input numbers are enough to keep any GPU busy.
  static constexpr std::size_t most_card_inputs = 1 << 25;

  void find_runs(const std::optional<Graph>& graph);
  DrawTable compute_rest(const DrawTable& points, const DrawStorage& storage) const;
  std::vector<int> wanted_outputs() const;

  // `values` is [element][chain][draw], for points that begin with the draw `first_draw` of each chain.
  void compute_part(const DrawTable& points, std::size_t first_draw, std::size_t block, double* values) const;

  // Each row of `inputs` is a point, the seed and a stream. Element k of row r goes to values[k * stride +
  // r].
  void run_kernel(std::span<const double> inputs, double* values, std::size_t stride) const;
  void interpret(std::span<const double> inputs, double* values, std::size_t stride) const;

  const Model& model_;
  std::uint32_t seed_;
  mutable DrawIncidents incidents_{model_};
  mutable Stage stage_;
  mutable DeviceArray<std::byte> card_inputs_;
  mutable std::shared_ptr<DeviceArray<double>> card_values_;
  mutable std::shared_ptr<const CardValues> latest_on_card_;
  std::vector<OutputElement> elements_;
  std::vector<Run> runs_;
  std::vector<const OutputElement*> computed_;
  std::size_t all_outputs_ = 0;
  std::unique_ptr<OutputKernel> kernel_;  // null where the outputs cannot be traced
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::time_point::max();
  mutable std::atomic<bool> has_hurried_ = false;
};

}  // namespace warpfrog
