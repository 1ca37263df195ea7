// A map of the latents with one table of sites, compiled for the device of a run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/backends/tasks.hpp"

namespace warpfrog {

class Mapping {
 public:
  enum class Direction : std::uint8_t { to_model, from_model };

  // `conversions` is that of a `latents::MappedModel`, and `backend` runs its log density.
  Mapping(std::unique_ptr<Backend> backend, const Graph& conversions);

  Backend& backend() const { return *backend_; }

  // Converts points [count][dimension] in place, in the memory of `tasks`. On the way to the model's
  // coordinates, their `stats` may be given too, and get its log densities.
  void convert(Direction direction, Tasks& tasks, double* points, std::size_t count,
               DrawStats* stats = nullptr) const;

  // The same in host memory.
  std::vector<double> converted(Direction direction, std::vector<double> points) const;

 private:
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<OutputKernel> conversions_;
  int dimension_;
  mutable DeviceArray<std::byte> on_host_, on_card_;
};

}  // namespace warpfrog
