// Collects what the tests of a run find, and words it as a verdict.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "diagnostics/verdict.hpp"

namespace warpfrog::diagnostics {

// Each failure gives the factor by which the run should grow. `never` says that more draws cannot mend it.
inline constexpr double never = HUGE_VAL;

// One variable's failure of one test.
struct Finding {
  std::string_view name;
  double severity = 0;
  std::string detail = {};
  double growth = 0;
};

// Lists the findings, worst first, as "a (detail), b (detail), c (detail) and 5 more".
std::string list_worst(std::vector<Finding> findings);

class Findings {
 public:
  void warn(std::string warning) { verdict_.warnings.push_back(std::move(warning)); }

  // Fails the run. A `growth` of 0 leaves it to other failures to say how many draws are needed.
  void fail(std::string warning, double growth);

  bool has_failed() const { return !verdict_.converged; }

  // Returns the verdict for a run that has `draws` draws in each chain.
  Verdict conclude(std::size_t draws) &&;

 private:
  Verdict verdict_{.converged = true};
  double growth_ = 0;
};

}  // namespace warpfrog::diagnostics
