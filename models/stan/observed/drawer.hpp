// Draws from one row of any distribution, truncated or not, as nodes of the current graph.
#pragma once

#include <atomic>
#include <map>

#include "models/stan/model.hpp"
#include "models/stan/observed/labelled_trace.hpp"

namespace warpfrog::stan {

// A row of a distribution, in the current graph.
struct Law {
  const DensityCall* density;
  // The first is an outcome, which gives the shape.
  std::vector<Value> arguments;
  // Both ends belong to it.
  Bounds bounds = {};

  bool is_discrete() const { return arguments[0].kind() == Kind::integer; }
  bool is_truncated() const { return bounds.lower || bounds.upper; }
};

// The row of `factor`, with its truncation. Its outcome is all zeros, since it is yet to be drawn.
Law copy_law(const Factor& factor, Copier& copy);

// The mean of each element, or nothing where no formula gives it.
std::vector<Real> expectation(const Law& law);

// The least real at which `is_reached` holds.
Real bisect_reals(const std::function<Real(Real)>& is_reached);

// Adds up masses from 0. Both results are NaN unless the total reaches 1.
struct CountedUp {
  // The count at which the total passes `point`.
  Real draw;
  Real mean;
};
CountedUp count_up(const std::function<Real(Real)>& log_mass, Real point);

class Drawer {
 public:
  explicit Drawer(const Model& model)
      : program_(model.has_program() ? &model.program().checked() : nullptr) {}

  // Draws from here on are those of this seed and stream.
  void restart(Real seed, Real stream) { random_ = {seed, stream}; }

  // Each gives the elements of a draw, which are NaN where the parameters are not valid, or nothing if it has
  // no way to draw. The first uses the family's `_rng` function.
  std::vector<Real> generate(const Law& law);
  // Inverts its `_lcdf` or `_lccdf` function.
  std::vector<Real> invert(const Law& law);
  // Adds up its mass from 0, until that reaches 1.
  std::vector<Real> enumerate(const Law& law);

  // Of the law without its bounds.
  Real log_mass(const Law& law, Real outcome);

  // Counting from 1, by weights that need not add up to 1.
  Real category(std::span<const Real> log_weights);
  Real uniform();

 private:
  Callee find(const Law& law, std::string_view suffix, std::span<const Value> arguments);
  Value call(Callee callee, std::span<const Value> arguments, const Law& law, bool is_random);
  // `otherwise` where the function rejects its arguments.
  Real at_outcome(Callee callee, const Law& law, Real outcome, Real otherwise);
  Real log_tail(Callee tail, const Law& law, Real outcome, Real below_support);

  // Null for a C++ function.
  const Program::Checked* program_;
  RandomSource random_;
  std::map<std::pair<const DensityCall*, std::string_view>, Callee> callees_;
  // Starts set, since a draw has nothing to say about `print`.
  std::atomic<bool> print_noted_ = true;
};

}  // namespace warpfrog::stan
