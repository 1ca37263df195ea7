#pragma once

#include <string>
#include <vector>

namespace warpfrog {

// The declared bounds of each element of one parameter. A bound that is absent, or that depends on another
// parameter, is infinite for a real, and the end of the 32-bit range for an integer.
struct Support {
  std::string name;
  bool is_integer = false;
  // As in a simplex or a covariance matrix, whose elements cannot vary one by one.
  bool is_tied = false;
  std::vector<double> lower = {}, upper = {};
  // How many unconstrained numbers it has.
  int free_size = 0;
};

}  // namespace warpfrog
