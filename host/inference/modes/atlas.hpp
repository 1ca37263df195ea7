// The distinct modes at which climbs have ended.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "host/inference/modes/climb.hpp"

namespace warpfrog::modes {

struct Mode {
  Location peak;
  double log_density;
  double log_mass;           // by Laplace's approximation
  std::size_t arrivals = 0;  // climbs from independent starts that ended here; the caller counts them
};

class Atlas {
 public:
  explicit Atlas(Objective& objective) : objective_(objective) {}

  // Returns the index of the mode at which a climb ended, if any. A new mode is weighed and added.
  std::optional<std::size_t> add(const Climb& climb);

  std::vector<Mode>& modes() { return modes_; }
  const std::vector<Mode>& modes() const { return modes_; }

 private:
  std::optional<std::size_t> find(const Climb& climb);

  Objective& objective_;
  std::vector<Mode> modes_;
};

// `modes` must not be empty.
const Mode& heaviest(const std::vector<Mode>& modes);

// A mode whose estimated log mass is this far below another's holds none to speak of. It is a share of one in
// 3,000 for one parameter, and less for more, since the errors of the estimates grow with the dimension.
double negligible_log_mass(const Location& location);

}  // namespace warpfrog::modes
