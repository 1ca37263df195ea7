// Watches a run of a program, and may change it. Ordinary runs have none.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

class Interpreter;
struct Stated;

struct Bounds {
  std::optional<Real> lower, upper;
};

// Is told of each data variable while a model is constructed.
class DataListener {
 public:
  virtual ~DataListener() = default;

  // Supplies a variable that the data lacks, or returns nothing to have it refused as usual.
  virtual std::optional<Value> stand_in(const std::string& name, Kind kind, const std::vector<int>& dims) = 0;
  // Called when a variable of data or transformed data is complete.
  virtual void settle(const std::string& name, Value& value) = 0;
};

// Is told of each part of the log density while it is traced.
class DensityListener {
 public:
  virtual ~DensityListener() = default;

  // Called first, once for each variable of data or transformed data.
  virtual void constant(Value& value) = 0;
  virtual void parameter(const std::string& name, const Constraint& constraint, const Value& value,
                         std::span<const Real> free) = 0;
  // These two stand in for the interpreter's `apply` and `add_truncated`.
  virtual Value call(Interpreter& run, Callee callee, std::span<const Value> arguments,
                     const Expression& call) = 0;
  virtual void truncated(Interpreter& run, const Statement& statement, std::span<const Value> arguments,
                         const Bounds& bounds, const std::function<void(Real)>& add) = 0;
  // Called when the graph has a new term. `statement` is null if the term comes from a constraint.
  virtual void term(const Statement* statement) = 0;
  // A C++ function has no statements. It hands over its distributions and terms, for the listener to add.
  virtual void state(const Stated&) {}
};

}  // namespace warpfrog::stan
