// A change of variables after which the latents are nearly independent standard normals, whatever the other
// parameters are.
//
// Given those others, the density of the latents x is about `r'x - x'Qx / 2`. With Q = L D L', chains move
// in u, where x = L'^-1 (D^-1 L^-1 r + D^-1/2 u), and the log Jacobian is -sum(log D) / 2. This is the
// non-centred form where the data say little, and the centred one where they say much. Since L, D and r read
// no latent, any sites give a bijection: poor ones cost speed, and never change the posterior.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "models/graph/latents/precision.hpp"

namespace warpfrog::latents {

struct MappedModel {
  // In the new coordinates, with the Jacobian.
  Graph log_density;
  // Its outputs are the inputs taken to the model's coordinates, then the log Jacobian there, and then the
  // inputs taken the other way.
  Graph conversions;
};

class LatentMap {
 public:
  // Null if no latent can be mapped. `budget` is the most multiply-adds that factoring Q may take. Beyond it,
  // only the latents with few neighbours are mapped, or wide rows of data are taken to couple nothing.
  static std::unique_ptr<LatentMap> find(Graph log_density, const std::vector<bool>& is_latent,
                                         double budget);

  // The inputs that it changes.
  std::vector<bool> mapped_inputs() const;

  // Whether the density is quadratic in the latents, so that a table hardly depends on its points.
  bool is_exact() const { return quadratic_.remainder.sites == 0 && !precision_->needs_means(); }

  // A table has the sites, then a mean and a weak precision for each input, and then any means of effects.
  std::size_t table_size() const;

  // From points [count][inputs] of the posterior, in the model's coordinates.
  std::vector<double> fit(std::span<const double> points) const;

  // Tables differ only in data, so their graphs share a kernel.
  MappedModel apply(std::span<const double> table) const;

 private:
  LatentMap(Graph log_density, const std::vector<bool>& is_latent, double budget);

  std::size_t site_numbers() const { return 2 * static_cast<std::size_t>(quadratic_.remainder.sites); }
  std::vector<double> effect_means(std::span<const double> points) const;

  Graph source_;
  Quadratic quadratic_;
  std::unique_ptr<Precision> precision_;
  std::vector<Pivot> pivots_;
};

}  // namespace warpfrog::latents
