#include "models/graph/latents/factorisation.hpp"

#include <algorithm>
#include <map>

#include "models/graph/latents/products.hpp"

namespace warpfrog::latents {
namespace {

// A pivot is a difference, which loses all its digits deep in a funnel. A diagonal that is larger by some
// hundreds of roundings keeps it positive there.
constexpr double diagonal_excess = 1 + 0x1p-44;

class Factorisation {
 public:
  Factorisation(std::span<const Pivot> pivots, std::size_t inputs)
      : pivots_(pivots), positions_(inputs, pivots.size()), columns_(pivots.size()) {
    for (std::size_t k = 0; k < pivots.size(); ++k) positions_[pivots[k].latent] = k;
  }

  void assemble(const Precision& precision, const Ingredients& ingredients) {
    for (const Pivot& pivot : pivots_) {
      const std::span<const double> weak = ingredients.weak_priors.subspan(2 * std::size_t(pivot.latent), 2);
      entry(pivot.latent, pivot.latent).given.add(Real::data(weak[1]), 1);
      entry(pivot.latent, absent).given.add(Real::data(weak[1] * weak[0]), 1);
    }
    // An effect that only one form has, as in a Gaussian process, shares its products with nothing. Its
    // number then goes with its own symbol, which saves a slot for each summand.
    Summand last{absent, absent, absent, 0};
    Real last_left;
    precision.visit(ingredients.sites, ingredients.effect_means, [&](const Summand& summand) {
      const Effect &row = precision.effects()[summand.row], &column = precision.effects()[summand.column];
      if (!needs(row.latent, column.latent)) return;
      const Real weight = ingredients.value(summand.weight), left = ingredients.value(row.symbol),
                 right = ingredients.value(column.symbol), number = Real::data(summand.number);
      Products& given = entry(row.latent, column.latent).given;
      begin_step(MapStep::multiplying);
      if (left.is_known() && right.is_known()) return given.add(number * left * right, weight);
      if (row.uses > 1 || column.uses > 1 || left.is_known() || right.is_known())
        return given.add(number, weight * left * right);
      if (summand.weight != last.weight || summand.row != last.row || summand.number != last.number)
        last_left = number * (weight * left);
      last = summand;
      given.add(last_left, right);
    });
  }

  Conditional eliminate(const Pivot& pivot) {
    const auto& [j, neighbours] = pivot;
    // Any pivot but 0 gives a bijection, so a Q that is not positive definite is no error.
    const Real precision = abs(reduced(j, j, MapStep::diagonal, MapStep::diagonal_update, diagonal_excess));
    const Real variance = inv(precision);
    Conditional own{.sd = sqrt(variance), .log_sd = -0.5 * log(precision)};
    own.mean = reduced(j, absent, MapStep::forcing, MapStep::forcing_update) * variance;
    std::vector<Real> couplings;
    for (const int i : neighbours) {
      couplings.push_back(reduced(i, j, MapStep::coupling, MapStep::coupling_update));
      begin_step(MapStep::reducing);
      own.multipliers.push_back(couplings.back() * variance);
    }
    for (std::size_t a = 0; a < neighbours.size(); ++a) {
      if (needs(neighbours[a], absent)) entry(neighbours[a], absent).taken.add(couplings[a], own.mean);
      for (std::size_t b = 0; b <= a; ++b) {
        if (needs(neighbours[a], neighbours[b]))
          entry(neighbours[a], neighbours[b]).taken.add(couplings[a], own.multipliers[b]);
      }
    }
    columns_[position(j)].clear();
    return own;
  }

 private:
  // What Q or r has there, and what earlier pivots take from it.
  struct Entry {
    Products given, taken;
  };

  std::size_t position(int latent) const { return latent == absent ? SIZE_MAX : positions_[latent]; }

  // These two are about Q at two latents, or about r where `column` is absent.
  bool needs(int row, int column) const { return std::min(position(row), position(column)) < pivots_.size(); }
  Entry& entry(int row, int column) {
    return position(row) <= position(column) ? columns_[position(row)][column]
                                             : columns_[position(column)][row];
  }

  Real reduced(int row, int column, MapStep step, MapStep update, Real excess = 1) {
    const Entry& own = entry(row, column);
    const Real given = own.given.total(step), taken = own.taken.total(update);
    begin_step(step);
    return excess * given - taken;
  }

  std::span<const Pivot> pivots_;
  // By input: its place among the pivots, or their number.
  std::vector<std::size_t> positions_;
  // By pivot, and then by the other latent.
  std::vector<std::map<int, Entry>> columns_;
};

}  // namespace

std::vector<Conditional> factorise(const Precision& precision, std::span<const Pivot> pivots,
                                   const Ingredients& ingredients) {
  Factorisation factorisation(pivots, ingredients.weak_priors.size() / 2);
  factorisation.assemble(precision, ingredients);
  std::vector<Conditional> conditionals;
  for (const Pivot& pivot : pivots) conditionals.push_back(factorisation.eliminate(pivot));
  return conditionals;
}

}  // namespace warpfrog::latents
