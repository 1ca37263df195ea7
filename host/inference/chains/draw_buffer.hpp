// Draws of all chains in a device's memory, in the order in which a launch writes them.
#pragma once

#include <vector>

#include "host/backends/tasks.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog {

// What each chain has in one draw.
struct DrawLayout {
  std::size_t chains = 0;
  std::size_t dimension = 0;
  std::size_t integers = 0;
  bool has_gradients = false;
  bool has_stats = false;

  std::size_t bytes_per_draw() const;
};

// Pointers into [draw][chain][...] arrays, starting at some draw. Arrays that the layout lacks are null.
struct DrawRows {
  DrawLayout layout;
  double* positions = nullptr;
  double* gradients = nullptr;
  int* integers = nullptr;
  DrawStats* stats = nullptr;
  const int* chosen =
      nullptr;  // for `copy_draws`: a list of chains on the device, or null for the first ones

  DrawRows from(std::size_t draw) const;

  DrawRows of_chains(const int* chains) const {
    DrawRows some = *this;
    some.chosen = chains;
    return some;
  }
};

// Copies `chains` chains of `draws` draws, in the arrays that both sides have.
void copy_draws(Tasks& tasks, const DrawRows& from, const DrawRows& to, std::size_t chains,
                std::size_t draws);

// The arrays of DrawRows, in host memory.
struct HostDraws {
  std::vector<double> positions;
  std::vector<double> gradients;
  std::vector<int> integers;
  std::vector<DrawStats> stats;
};

// Owns the arrays of DrawRows in one device allocation.
class DrawBuffer {
 public:
  DrawBuffer(Tasks& tasks, const DrawLayout& layout)
      : tasks_(&tasks), rows_{layout}, block_(tasks.device()) {}

  const DrawRows& rows() const { return rows_; }
  std::size_t capacity() const { return capacity_; }

  // If the buffer must grow, only its first `kept` draws survive.
  void reserve(std::size_t draws, std::size_t kept = 0);
  void release() { *this = {*tasks_, rows_.layout}; }

  // Both copies start at the draw `first`. An array of `values` may be empty, or end within a draw.
  void upload(const HostDraws& values, std::size_t first = 0);
  HostDraws download(std::size_t draws, std::size_t first = 0) const;

  // Copies draws to `to`, in host memory. It is for a thread other than the one that launches kernels.
  void download_beside_kernels(std::size_t first, std::size_t draws, const DrawRows& to) const;

 private:
  Tasks* tasks_;
  DrawRows rows_;
  DeviceArray<std::byte> block_;
  std::size_t capacity_ = 0;
};

}  // namespace warpfrog
