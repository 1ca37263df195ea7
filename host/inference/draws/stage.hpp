// Brings draws that are in host memory or in a file to where they are best summarised.
#pragma once

#include <functional>

#include "host/backends/device.hpp"
#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {

using VisitBlock = std::function<void(std::size_t first_column, const DrawsView& block)>;

class Stage {
 public:
  explicit Stage(Device& device);

  // Whether statistics can read the device's memory. If not, they run on the host.
  bool is_on_card() const;

  // Visits all draws of a few columns at a time. `walkers` is as in DrawsView.
  void for_each_block(const DrawTable& table, std::size_t walkers, const VisitBlock& visit);

 private:
  DeviceArray<double> block_;
};

}  // namespace warpfrog
