// Sums of products in the map, with sites that let the planner put like sums in one loop.
#pragma once

#include <algorithm>
#include <vector>

#include "models/graph/latents/forms.hpp"

namespace warpfrog::latents {

enum class MapStep : Site {
  multiplying = 1,
  diagonal,
  diagonal_update,
  coupling,
  coupling_update,
  forcing,
  forcing_update,
  reducing,
  substituting,
  inverting,
  carrying,
  constraining,
  straightening,
  centring,
};

// Sums of up to two products have sites of their own, so that the planner unrolls them. Longer ones share a
// site, or an irregular factor would need code for every mix of lengths.
inline void begin_step(MapStep step, std::size_t length = 0) {
  constexpr Site lengths = 4;
  Graph::current()->set_site(first_map_site + lengths * static_cast<Site>(step) +
                             static_cast<Site>(std::min<std::size_t>(length, lengths - 1)));
}

class Products {
 public:
  void add(Real a, Real b) {
    if (a.is_literal(0) || b.is_literal(0)) return;
    if (a.is_known() && b.is_known()) {
      left_[0] += a * b;
    } else {
      left_.push_back(a);
      right_.push_back(b);
    }
  }

  Real total(MapStep step) const {
    begin_step(step, left_.size() - 1);
    return dot(left_, right_);
  }

 private:
  // The first product is the sum of the known ones.
  std::vector<Real> left_{0}, right_{1};
};

}  // namespace warpfrog::latents
