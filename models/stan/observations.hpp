// What a program's statements say about its data: which numbers are observed, and on which lines.
#pragma once

#include <string>
#include <vector>

namespace warpfrog {

// An element of a data variable, or several that one multivariate distribution gives jointly.
struct Observation {
  std::string variable;
  // The index of the first element, counted from 0 with the last index running fastest.
  int index = 0;
  // "y[3]", or "y[3,1]..y[3,4]" for a joint observation.
  std::string name;
  std::vector<double> values;
  // A count or a category.
  bool is_integer = false;
  // For a program's own `log_lik`: the total log Jacobian of its outcomes' transform, where it cannot be told
  // whether the scores include that.
  double unsure_jacobian = 0;

  bool operator==(const Observation&) const = default;
};

struct SourceLine {
  int number = 0;
  std::string text;

  bool operator==(const SourceLine&) const = default;
};

}  // namespace warpfrog
