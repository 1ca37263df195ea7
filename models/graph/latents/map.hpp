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

#include "models/graph/latents/change.hpp"
#include "models/graph/latents/choice.hpp"
#include "models/graph/latents/substitution.hpp"
#include "models/graph/latents/tangents.hpp"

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
  // Null if no latent can be mapped. `budget` is the most multiply-adds that factoring Q may take in each
  // gradient. Beyond it, the latents with many neighbours get a constant factor, which is a sparse metric, or
  // rows of data are taken to couple nothing.
  static std::unique_ptr<LatentMap> find(Graph log_density, const Choice& choice, double budget);

  // The inputs that it changes.
  std::vector<bool> mapped_inputs() const;

  // Whether the map hardly depends on the points that it is fitted to, as where the density is quadratic.
  bool is_exact() const;

  // The multiply-adds of factoring Q in each gradient.
  double factor_work() const;

  // A table has the sites, the lines, a mean and a weak precision for each input, and any means of effects.
  std::size_t table_size() const;

  // From points [count][inputs] of the posterior, in the model's coordinates.
  std::vector<double> fit(std::vector<double> points) const;

  // Tables differ only in data, so their graphs share a kernel.
  MappedModel apply(std::span<const double> table) const;

 private:
  struct Plan {
    std::unique_ptr<Precision> precision;
    std::vector<Pivot> pivots;
    std::size_t varying = 0;  // the first pivots, whose conditionals follow the other parameters
  };

  LatentMap(Graph log_density, const Choice& choice, double budget);

  // These two return the changed density.
  Graph add_change(Change change);
  Graph with_centred_recurrences(Graph log_density, const Choice& choice);

  Plan plan(Looseness looseness, std::vector<bool> wanted, double budget) const;
  std::size_t inputs() const { return source_.curves.inputs(); }
  std::size_t site_numbers() const { return 2 * static_cast<std::size_t>(quadratic_.remainder.sites); }
  std::size_t line_numbers() const { return source_.curves.outputs().size(); }
  std::vector<double> effect_means(std::span<const double> points) const;
  std::vector<Conditional> at_means(Ingredients ingredients, std::span<const double> lines) const;
  Graph conversions(const Graph& mapped, const Solution& solution) const;

  std::vector<Change> changes_;  // in order, from the model's coordinates to those of `source_`
  Linearised source_;
  Quadratic quadratic_;
  std::vector<Factor> constraints_;  // taken out of the quadratic
  Plan plan_;
};

}  // namespace warpfrog::latents
