#pragma once

#include <cstddef>
#include <string>

#include "host/backends/choose.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// The kernel that `sample` uses, compiled once for any number of points.
class CompiledDensity {
 public:
  CompiledDensity(const Model& model, const std::string& device);

  // On the CPU, several threads may evaluate at once.
  const std::string& device() const { return placement_.device; }

  // `points` is [count][the model's dimension], and `gradients` leaves out its integers. A rejected point has
  // the log density -infinity.
  Densities evaluate(const double* points, std::size_t count) const;

 private:
  std::size_t dimension_;
  IntegerPlan plan_;
  Placement placement_;
};

}  // namespace warpfrog
