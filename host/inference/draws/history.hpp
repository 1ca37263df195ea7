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

  // When the history would outgrow `storage`, its positions and integers move to `file`. The file's last
  // `spilled` draws are then the history's first. All `stats` stay in memory.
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

  // Returns the model's points, whose integers come last. The table is valid until the history changes.
  DrawTable points() const&;
  // This overload moves the history into the table.
  DrawTable points() &&;

  // `part` copies some draws into memory. `block_draws` is a number of draws that needs little of it.
  History part(std::size_t first, std::size_t count) const;
  std::size_t block_draws() const;
  void append(const History& part);

  void reserve(std::size_t draws);
  // The draws that this adds are held in memory, but earlier ones may be spilled.
  void resize(std::size_t draws);
  void keep_last(std::size_t draws);
};

}  // namespace warpfrog
