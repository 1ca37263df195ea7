// The log density of a distribution that is truncated to an interval.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "models/library/value.hpp"

namespace warpfrog {

struct TruncatedFamily {
  // Takes the outcome, and then the parameters.
  using Function = std::function<Real(std::span<const Value>)>;

  // A tail that the bounds do not need may be empty.
  Function log_density, log_cdf, log_ccdf;
  bool discrete = false;
  // The two tails take one element of each container at a time.
  bool elementwise = true;
};

// Returns nothing if the bound is known to equal `missing`, the infinity that stands for no bound.
std::optional<Real> truncation_bound(Real bound, double missing);

// Passes the terms of the truncated log density to `add`. Both bounds are included.
void add_truncated(const TruncatedFamily& family, std::span<const Value> arguments, std::optional<Real> lower,
                   std::optional<Real> upper, const std::function<void(Real)>& add);

}  // namespace warpfrog
