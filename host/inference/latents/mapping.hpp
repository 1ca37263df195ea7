// A map of the latents with one table of sites, compiled for the device of a run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/backends/backend.hpp"
#include "host/inference/chains/draw_buffer.hpp"

namespace warpfrog {

// All points are [count][dimension], in host memory.
class Mapping {
 public:
  // `conversions` is that of a `latents::MappedModel`, and `backend` runs its log density.
  Mapping(std::unique_ptr<Backend> backend, const Graph& conversions);

  Backend& backend() const { return *backend_; }

  // Converts points in place. The first returns the log Jacobian at each.
  std::vector<double> to_model(std::span<double> points) const;
  void from_model(std::span<double> points) const;

  // Gives draws in `memory` the positions and the log densities of the model.
  void to_model(Device& memory, const DrawRows& rows, std::size_t draws) const;

 private:
  std::vector<double> convert(std::span<double> points, int first_output) const;

  std::unique_ptr<Backend> backend_;
  std::unique_ptr<OutputKernel> conversions_;
  std::size_t dimension_;
};

}  // namespace warpfrog
