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
  // Gives the elements of a parameter, from its constraint and a value of its shape.
  using MakeParameter =
      std::function<std::vector<Real>(const Constraint&, const Value&, const std::string& name)>;
  using Emit = std::function<void(const Value&)>;

  virtual ~Definition() = default;

  // Null for a function.
  virtual const Program* program() const = 0;

  // Gives the log density if nothing is being traced.
  virtual double run_log_density(std::span<const Real> point, stan::DensityListener* listener) const = 0;
  // Sets the parameters with no Jacobian, and then goes on to the log density or stops.
  virtual void run_declared(const MakeParameter& make, bool with_density) const = 0;
  // Emits the output variables in turn.
  virtual void run_outputs(std::span<const Real> point, RandomSource random, const Emit& emit) const = 0;
  // For outputs that cannot be traced: throws the error of size or range that every draw would meet.
  virtual void dry_run_outputs(std::span<const Real> point, RandomSource random) const = 0;
  // Takes the parameters that `values` names from there, and writes them to `point`.
  virtual void read_parameters(const Data& values, std::span<double> point) const = 0;

  // The inputs of the current graph, in which the integers come last.
  std::vector<Real> traced_point() const;
  // The same for known numbers.
  std::vector<Real> known_point(std::span<const double> point) const;
  // The elements of the outputs there, with the origins that they have. They end where an output fails.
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
