// The ways in which this machine can run a model, and how fast each could be at best.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "host/backends/backend.hpp"

namespace warpfrog {

// Gradients per second, if only arithmetic or only memory held them back.
struct SpeedLimits {
  double arithmetic = 0;
  double memory = 0;
};

struct Regime {
  std::string device;
  std::string name;  // "lanes" on a CPU. On a GPU "batched", or the team size, as in "team:32"
  std::function<std::unique_ptr<Backend>(const Graph&, int chains)> make_backend;
  std::function<SpeedLimits(const Graph&)> limits;
  std::function<bool(const Graph&)> suits = [](const Graph&) { return true; };
};

// `auto` means every usable device, and `left_out` is told why each other one is not. Asking for cuda where
// it cannot run throws runtime_error.
std::vector<Regime> find_regimes(const std::string& device,
                                 const std::function<void(const std::string&)>& left_out);

}  // namespace warpfrog
