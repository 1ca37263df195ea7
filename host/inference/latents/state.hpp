#pragma once

#include <vector>

namespace warpfrog {

// What warm-up knows of the map of the latents. The map itself follows from the model and these numbers.
struct LatentState {
  std::vector<double> table;  // as `latents::LatentMap` describes it, or empty in the model's coordinates
  double budget = 0;          // for `LatentMap::find`, which a resumed run must repeat on any device
  bool is_on_trial = false;   // the map has yet to be judged on its own draws
  // These two are iterations.
  int next_fit = 0;
  int last_change = 0;
};

}  // namespace warpfrog
