// A log density as the optimisers see it: a function of batches of points in host memory.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "host/backends/backend.hpp"

namespace warpfrog::modes {

using Point = std::vector<double>;

// A point, and about how far each of its coordinates can move before the log density changes by 1. A
// coordinate whose scale is 0 is held where it is, as an integer parameter must be.
struct Location {
  Point point;
  std::vector<double> scales;
};

class Objective {
 public:
  // `points` is [count][dimension].
  using Evaluate = std::function<Densities(const double* points, std::size_t count)>;

  Objective(std::size_t dimension, Evaluate evaluate)
      : dimension_(dimension), evaluate_(std::move(evaluate)) {}

  std::size_t dimension() const { return dimension_; }

  // How many points have been evaluated so far.
  std::size_t evaluations() const { return evaluations_; }

  // The log density is minus infinity wherever it or its gradient is not finite.
  Densities operator()(std::span<const double> points);

 private:
  std::size_t dimension_;
  Evaluate evaluate_;
  std::size_t evaluations_ = 0;
};

// Gives a density that has no gradient one by central differences, in its first `continuous` coordinates.
Objective::Evaluate with_differences(Objective::Evaluate evaluate, std::size_t dimension,
                                     std::size_t continuous);

double dot(std::span<const double> a, std::span<const double> b);

// Adds `factor * x` to `sum`.
void add_multiple(std::span<double> sum, double factor, std::span<const double> x);

inline std::span<const double> row_of(const std::vector<double>& rows, std::size_t index, std::size_t width) {
  return {rows.data() + index * width, width};
}

}  // namespace warpfrog::modes
