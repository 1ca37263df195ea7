// Traces what a recipe says into the current graph: a draw of one observation, or its mean.
#pragma once

#include "models/stan/observed/drawer.hpp"
#include "models/stan/observed/recipe.hpp"

namespace warpfrog::stan {

class Composer {
 public:
  // `copy` copies parameters and other observations as the draw should see them. `given` copies them with the
  // observations at their values in the data.
  Composer(const LabelledTrace& trace, const Group& group, Copier& copy, Copier& given, Drawer& drawer)
      : trace_(trace), group_(group), copy_(copy), given_(given), drawer_(drawer) {}

  // With `within_tail`, a censored observation is drawn from the range that it is known to lie in.
  std::vector<Real> draw(const Recipe& recipe, bool within_tail = false);
  // Returns nothing if no formula gives the mean.
  std::vector<Real> mean(const Recipe& recipe);
  // The range of a censored observation, without its lower end.
  Bounds range(const Recipe& censored);

 private:
  using Values = std::vector<Real>;

  Law law_of(const Recipe& row);
  Values draw_row(const Recipe& row, const Law& law);
  Values draw_inflated(const Recipe& recipe);
  Values mean_inflated(const Recipe& recipe);
  CountedUp count_from(const Recipe& recipe, Real point);
  Values log_weights(const Recipe& mixture);
  // The sum of the terms, with the observation at `value`.
  Real total_at(std::span<const Share> terms, int origin, Real value, bool guarded = true);

  // inverse.cpp. These recover the observations from a value of the transformed left side of a row.
  Values untransformed(const Recipe& row, Values outcome);
  Values untransformed_mean(const Recipe& row, const Law& law, Values mean);
  // An operation that is not linear, and the value that it is to give.
  struct Curve {
    std::string_view name;
    Real goal;
  };
  std::optional<Real> undo(Real x, int origin, Real goal, std::vector<Curve>* curves = nullptr);
  Real solve(Real x, int origin, Real goal);

  const LabelledTrace& trace_;
  const Group& group_;
  Copier& copy_;
  Copier& given_;
  Drawer& drawer_;
};

}  // namespace warpfrog::stan
