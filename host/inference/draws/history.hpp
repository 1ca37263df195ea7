// The kept draws of every chain on the host, in the order in which launches write them.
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
  std::size_t integers_per_draw = 0;
  std::vector<double> positions;
  std::vector<int> integers;
  std::vector<DrawStats> stats;
  std::size_t walkers = 0;

  // When it would outgrow `storage`, the positions and integers so far move to a file, whose last `spilled`
  // draws are then the first of the history. All `stats` stay.
  DrawStorage storage;
  std::shared_ptr<SpillFile> file;
  std::size_t spilled = 0;

  std::size_t draws() const { return stats.size() / chains; }
  std::size_t row(std::size_t draw, std::size_t chain) const { return draw * chains + chain; }

  // The draw must not have been spilled.
  const double* position(std::size_t draw, std::size_t chain) const {
    return positions.data() + row(draw - spilled, chain) * dimension;
  }
  double log_density(std::size_t draw, std::size_t chain) const {
    return stats[row(draw, chain)].log_density;
  }

  // The model's points, whose integers come last. Valid until the history changes.
  DrawTable points() const&;
  // The same, and it keeps the history.
  DrawTable points() &&;

  // Some draws in memory. `block_draws` of them are a modest amount.
  History part(std::size_t first, std::size_t count) const;
  std::size_t block_draws() const;
  void append(const History& part);

  void reserve(std::size_t draws);
  // Draws that it adds are in memory.
  void resize(std::size_t draws);
  void keep_last(std::size_t draws);
};

}  // namespace warpfrog
