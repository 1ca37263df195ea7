#pragma once

#include <memory>
#include <random>
#include <span>
#include <vector>

#include "host/backends/cuda/gpu.hpp"
#include "kernels/cuda/thread.hpp"

namespace warpfrog::emulated {

// Runs a grid one block at a time, with each thread as a fiber. A thread runs alone until its next shuffle or
// barrier, and a warp until the block's next barrier: as far out of step as CUDA allows.
class Scheduler {
 public:
  explicit Scheduler(unsigned order_seed);

  void run(const gpu::EmulatedKernel& kernel, const Grid& grid, const void* arguments);

 private:
  struct Fiber;
  using Fibers = std::span<const std::unique_ptr<Fiber>>;

  void run_block(Fibers block);
  void run_warp(Fibers warp);
  std::vector<int> shuffled(size_t count);
  static void require_same_place(const Fiber& first, const Fiber& other);

  std::minstd_rand random_;
};

}  // namespace warpfrog::emulated
