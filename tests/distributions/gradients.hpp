#pragma once

#include <cmath>

#include "tests/library/support.hpp"

namespace warpfrog::test {

// The gradient agrees with central differences, and the value with that of known numbers.
inline void expect_gradient(const std::function<Real(std::span<const Real>)>& function,
                            const Numbers& point) {
  constexpr double step = 1e-6;
  const auto at = [&](std::size_t i, double offset) {
    Numbers moved = point;
    moved[i] += offset;
    return function(as_data(moved)).value();
  };
  const Evaluation result = differentiate(function, point);
  for (std::size_t i = 0; i < point.size(); ++i) {
    EXPECT_NEAR(result.total, at(i, 0), 1e-12 * (1 + std::abs(result.total)));
    const double slope =
        (at(i, step) - at(i, -step) - (at(i, 2 * step) - at(i, -2 * step)) / 8) / (1.5 * step);
    EXPECT_NEAR(result.gradient[i], slope, 1e-6 * (1 + std::abs(slope))) << "argument " << i;
  }
}

}  // namespace warpfrog::test
