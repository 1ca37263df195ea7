// What the code for truncations and the code for other normalisers share.
#pragma once

#include <cmath>

#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {

inline bool is_count(double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); }

// A distribution that may be normalised. `shares` are those of its observation, or the prior's.
struct WeightedRow {
  std::vector<Share>* shares;
  Real value;
  double weight;
};

inline double total_weight(std::span<const WeightedRow> rows) {
  double total = 0;
  for (const WeightedRow& row : rows) total += row.weight;
  return total;
}

inline void share_by_weight(Share share, std::span<const WeightedRow> rows) {
  const double each = share.weight.value() / total_weight(rows);
  for (const WeightedRow& row : rows) {
    share.weight = Real::data(each * row.weight);
    row.shares->push_back(share);
  }
}

// Gives each subtracted tail to the rows that it truncates, and returns the other leftovers.
std::vector<Leftover> share_truncations(const LabelledTrace& trace, std::vector<Leftover> leftovers,
                                        Sharing& sharing);

}  // namespace warpfrog::stan
