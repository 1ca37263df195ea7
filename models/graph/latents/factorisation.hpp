// Writes the sparse factorisation Q = L D L', and the solves with it, as nodes of the current graph.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/graph/copier.hpp"
#include "models/graph/latents/precision.hpp"

namespace warpfrog::latents {

// The first two are by input. An input that has no pivot stays as it is.
struct Solution {
  std::vector<Real> to_model;
  std::vector<Real> from_model;
  std::vector<Real> log_jacobians;  // by pivot
};

class Factorisation {
 public:
  Factorisation(const std::vector<Pivot>& pivots, int inputs);

  // Whether the map reads Q at these latents, or r where `column` is absent.
  bool needs(int row, int column) const;

  // Adds a * b there.
  void add(int row, int column, Real a, Real b);

  Solution solve();

 private:
  struct Products {
    std::vector<Real> left, right;

    void add(Real a, Real b);
    Real total(Site site) const;
  };

  // What Q or r has there, and what earlier pivots take from it.
  struct Entry {
    Products given, taken;
  };

  Entry& entry(int row, int column);
  std::size_t position(int latent) const { return latent == absent ? SIZE_MAX : positions_[latent]; }

  const std::vector<Pivot>& pivots_;
  // By input: its place among the pivots, or their number.
  std::vector<std::size_t> positions_;
  // By pivot, and then by the other latent.
  std::vector<std::map<int, Entry>> columns_;
};

// `copy` brings the symbols into the current graph. The tables are as for `Precision::visit`.
void add_summands(const Precision& precision, std::span<const double> sites, std::span<const double> means,
                  Copier& copy, Factorisation& factorisation);

}  // namespace warpfrog::latents
