#pragma once

#include <string>
#include <vector>

namespace warpfrog {

// The declared bounds of each element of one parameter. A bound that is absent, or that depends on another
// parameter, is infinite for a real, and the end of the 32-bit range for an integer.
struct Support {
  std::string name;
  bool is_integer = false;
  // Whether the elements cannot vary one by one, as in a simplex or a covariance matrix.
  bool is_tied = false;
  std::vector<double> lower = {}, upper = {};
  // The number of unconstrained values that the parameter has.
  int free_size = 0;
};

}  // namespace warpfrog
