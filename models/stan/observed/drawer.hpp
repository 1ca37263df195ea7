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
  // The first argument is an outcome, which gives the draw its shape.
  std::vector<Value> arguments;
  // The truncation, with both ends included.
  Bounds bounds = {};

  bool is_discrete() const { return arguments[0].kind() == Kind::integer; }
  bool is_truncated() const { return bounds.lower || bounds.upper; }
};

// Copies the row of `factor` with its truncation. The outcome is all zeros, since it is yet to be drawn.
Law copy_law(const Factor& factor, Copier& copy);

// The mean of each element, or nothing where no formula gives it.
std::vector<Real> expectation(const Law& law);

// The least real at which `is_reached` holds.
Real bisect_reals(const std::function<Real(Real)>& is_reached);

// The result of adding up a count's masses from 0. Both members are NaN unless the total reaches 1.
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

  // Makes all later draws use this seed and stream.
  void restart(Real seed, Real stream) { random_ = {seed, stream}; }

  // The next three return a draw's elements (NaN for invalid parameters), or nothing if their method does not
  // apply. `generate` calls the family's `_rng` function.
  std::vector<Real> generate(const Law& law);
  // Draws by inverting the family's `_lcdf` or `_lccdf` function.
  std::vector<Real> invert(const Law& law);
  // Draws by adding up the masses from 0 until they reach 1.
  std::vector<Real> enumerate(const Law& law);

  // Returns the log mass of `outcome`, ignoring the law's truncation.
  Real log_mass(const Law& law, Real outcome);

  // Draws a category, counted from 1. The weights need not add up to 1.
  Real category(std::span<const Real> log_weights);
  Real uniform();

 private:
  Callee find(const Law& law, std::string_view suffix, std::span<const Value> arguments);
  Value call(Callee callee, std::span<const Value> arguments, const Law& law, bool is_random);
  // Evaluates `callee` at `outcome`, or returns `otherwise` if it rejects its arguments.
  Real at_outcome(Callee callee, const Law& law, Real outcome, Real otherwise);
  Real log_tail(Callee tail, const Law& law, Real outcome, Real below_support);

  // Null for a C++ function.
  const Program::Checked* program_;
  RandomSource random_;
  std::map<std::pair<const DensityCall*, std::string_view>, Callee> callees_;
  // This starts as true, so that a draw never gives the note about `print`.
  std::atomic<bool> print_noted_ = true;
};

}  // namespace warpfrog::stan
