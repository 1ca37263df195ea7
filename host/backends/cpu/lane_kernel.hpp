#pragma once

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/toolchain/toolchain.hpp"
#include "kernels/samplers/lane_job.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// This buffer starts and ends on a cache line, so SIMD vectors are aligned and threads share no line.
class AlignedDoubles {
 public:
  // Growing loses the contents. The result is never null, since kernels take an empty vector's address too.
  double* at_least(std::size_t count);

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  std::unique_ptr<void, Free> block_;
  double* first_ = nullptr;
  std::size_t count_ = 0;
};

// Compiles `source` with WF_LANES set to this processor's SIMD width.
HostModule compile_for_lanes(std::string_view source);

// A model's kernel, compiled with one point in each lane.
class LaneKernel {
 public:
  // One thread's memory.
  struct Slots {
    AlignedDoubles value;
    AlignedDoubles adjoint;
  };

  // The results for rows [first, first + count), with one row in each lane.
  struct Block {
    std::size_t first;
    int count;
    const double* value;
    const double* adjoint;
    const double* result;
  };

  static LaneKernel log_density(Kernel kernel);
  static LaneKernel outputs(Kernel kernel);

  const Kernel& kernel() const { return kernel_; }
  LaneFunction* function() const { return function_; }
  LaneSweep* sweep() const { return sweep_; }
  double* value(Slots& slots) const { return sized(slots.value, kernel_.value_slots); }
  double* adjoint(Slots& slots) const { return sized(slots.adjoint, kernel_.adjoint_slots); }

  // Runs every row of `inputs`, and calls `read` from several threads.
  void for_blocks(const double* inputs, std::size_t rows,
                  const std::function<void(const Block&)>& read) const;

 private:
  LaneKernel(Kernel kernel, std::string_view call);
  double* sized(AlignedDoubles& memory, int slots) const;

  Kernel kernel_;
  HostModule module_;
  LaneFunction* function_;
  LaneSweep* sweep_;
};

}  // namespace warpfrog
