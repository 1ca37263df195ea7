// Draws of every chain, in the order of a launch.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "host/inference/draws/spill_file.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog {

struct History {
  std::size_t chains = 0;
  std::size_t dimension = 0;
  bool has_gradients = false;
  std::vector<double> positions;
  std::vector<double> gradients;
  std::vector<DrawStats> stats;
  // A history for warm-up keeps no integers, and its log densities have them summed out,
  // but for `unsummed_integers`.
  bool is_warmup = false;
  std::size_t integers_per_draw = 0;
  std::size_t unsummed_integers = 0;
  std::vector<int> integers;
  std::size_t walkers = 0;

  // When it would outgrow `storage`, the positions and integers so far move to a file, whose last `spilled`
  // draws are then the first of the history. All `stats` stay.
  DrawStorage storage;
  std::shared_ptr<SpillFile> file;
  std::size_t spilled = 0;

  std::size_t draws() const { return stats.size() / chains; }
  std::size_t row(std::size_t draw, std::size_t chain) const { return draw * chains + chain; }

  // These two are for draws that have not been spilled.
  const double* position(std::size_t draw, std::size_t chain) const {
    return positions.data() + row(draw - spilled, chain) * dimension;
  }
  const double* gradient(std::size_t draw, std::size_t chain) const {
    return gradients.data() + row(draw, chain) * dimension;
  }
  double log_density(std::size_t draw, std::size_t chain) const {
    return stats[row(draw, chain)].log_density;
  }

  // The model's points, whose integers come last. Valid until the history changes.
  DrawTable points() const&;
  // The same, and it keeps the history.
  DrawTable points() &&;

  // Some draws in memory, without gradients. `block_draws` of them are a modest amount.
  History part(std::size_t first, std::size_t count) const;
  std::size_t block_draws() const;
  void append(const History& part);

  void reserve(std::size_t draws);
  // Draws that it adds are in memory.
  void resize(std::size_t draws);
  void keep_last(std::size_t draws);
  void copy_chain(std::size_t from, std::size_t to);
};

}  // namespace warpfrog
