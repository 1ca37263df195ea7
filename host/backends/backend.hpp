// A model's density, compiled for a device, and a sampler that runs on it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "diagnostics/summary.hpp"
#include "host/backends/device.hpp"
#include "host/backends/samplers.hpp"
#include "kernels/random/philox.hpp"
#include "models/graph/graph.hpp"

namespace warpfrog {

struct Densities {
  std::vector<double> log_densities;  // not finite at a rejected point
  std::vector<double> gradients;      // [point][dimension]
};

// Evaluates points. Optimisers and other drivers need no more than this.
class Density {
 public:
  virtual ~Density() = default;

  // `points` is [count][dimension], in host memory. A point ends with any integers, and then any constants.
  virtual Densities evaluate(const double* points, std::size_t count) = 0;

  // Returns the multiply-adds in one gradient, which is the model's `Kernel::work`.
  virtual double work() const = 0;
};

// Runs chains on its density. It keeps nothing of them between launches: a ChainSet owns their arrays.
class Backend : public Density {
 public:
  // The device that holds the arrays of a launch.
  virtual Device& memory() const { return *cpu_device(); }

  // The device for outputs and summaries. It differs from `memory` where launches pass through the host.
  virtual Device& device() const { return memory(); }

  // How many bytes of `memory` the chains' arrays may take. The rest is for the kernels' own workspaces.
  virtual std::size_t room() const { return SIZE_MAX; }

  // Allocates the workspaces for launches up to this size, so that they need not grow during warm-up.
  virtual void reserve(int /*chains*/, int /*max_depth*/) {}

  // Returns when every chain has made all its draws. The model has at least one parameter.
  virtual void advance(const Launch& launch) = 0;

  // Computes only the log densities, for points and results that are in `memory`.
  virtual void evaluate_in_memory(const double* points, std::size_t count, double* log_densities) {
    const Densities densities = evaluate(points, count);
    std::copy(densities.log_densities.begin(), densities.log_densities.end(), log_densities);
  }

  // Returns the host memory that `advance` needs, besides the launch's own arrays.
  virtual double host_bytes(int /*chains*/, int /*max_depth*/, int /*threads*/) const { return 0; }
};

}  // namespace warpfrog
