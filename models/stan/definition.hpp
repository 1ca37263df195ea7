// What a Model runs: a Stan program with its data, or a C++ function.
#pragma once

#include <atomic>
#include <functional>

#include "models/library/constraints.hpp"
#include "models/library/library.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// A run traces into the current graph if there is one. Its `point` has the unconstrained numbers in the
// order of the declarations, integers included.
class Model::Definition {
 public:
  // A callback that returns a parameter's elements, given its constraint and a value of the right shape.
  using MakeParameter =
      std::function<std::vector<Real>(const Constraint&, const Value&, const std::string& name)>;
  using Emit = std::function<void(const Value&)>;

  virtual ~Definition() = default;

  // Returns null for a C++ model.
  virtual const Program* program() const = 0;

  // Gives the log density if nothing is being traced.
  virtual double run_log_density(std::span<const Real> point, stan::DensityListener* listener) const = 0;
  // Sets the parameters from `make`, with no Jacobian. With `with_density`, it then runs the log density.
  virtual void run_declared(const MakeParameter& make, bool with_density) const = 0;
  // Emits the output variables in turn.
  virtual void run_outputs(std::span<const Real> point, RandomSource random, const Emit& emit) const = 0;
  // For outputs that cannot be traced: throws the error of size or range that every draw would meet.
  virtual void dry_run_outputs(std::span<const Real> point, RandomSource random) const = 0;
  // Unconstrains the parameters that `values` names, and writes them to `point`.
  virtual void read_parameters(const Data& values, std::span<double> point) const = 0;

  // Returns the point as inputs of the current graph, in which the integer parameters come last.
  std::vector<Real> traced_point() const;
  // Returns the point as known numbers, in the same order as `traced_point`.
  std::vector<Real> known_point(std::span<const double> point) const;
  // Returns the outputs' elements at `point`, with their origins, up to the first output that fails.
  std::vector<Real> known_outputs(std::span<const double> point) const;

  std::vector<Variable> data_variables, output_variables;
  int dimension = 0;
  // Where the integer parameters stand in a point.
  std::vector<int> integer_places;
  mutable std::atomic<bool> failure_noted = false;

 protected:
  // Parameters come first, then transformed parameters, then generated quantities.
  void add_output(Variable variable, Constraint::Form form, Kind kind);
};

}  // namespace warpfrog
