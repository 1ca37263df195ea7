#include "models/graph/latents/substitution.hpp"

#include "models/graph/latents/products.hpp"

namespace warpfrog::latents {
namespace {

using Vector = std::vector<Real>;  // by pivot

Real inner(const Vector& a, const Vector& b) {
  Products products;
  for (std::size_t k = 0; k < a.size(); ++k) products.add(a[k], b[k]);
  return products.total(MapStep::constraining);
}

void add_multiple(Vector& to, Real factor, const Vector& direction) {
  begin_step(MapStep::constraining);
  for (std::size_t k = 0; k < to.size(); ++k) to[k] += factor * direction[k];
}

// A constraint on the standardised residuals e of the conditionals. Its form is `offset + direction . e`, so
// it only shifts and narrows them along that direction.
struct Narrowing {
  Real precision, offset;
  Vector direction;
  Real factor = 1;  // the sd along the direction is 1 over this

  Real shift() const { return -precision * offset * inv(square(factor)); }
  Real shrinkage() const { return precision / (factor * (1 + factor)); }

  void apply(Vector& e) const { add_multiple(e, shift() - shrinkage() * inner(direction, e), direction); }
  void undo(Vector& e) const {
    add_multiple(e, factor * (shrinkage() * inner(direction, e) - shift()), direction);
  }
};

// Replaces each latent in the constraint by its conditional, which passes its coefficient to its neighbours.
Narrowing in_residuals(const SoftConstraint& constraint, std::span<const Pivot> pivots,
                       std::span<const Conditional> conditionals) {
  std::vector<Products> carried(constraint.coefficients.size());
  const auto coefficient = [&](int i) {
    return constraint.coefficients[i] - carried[i].total(MapStep::carrying);
  };
  std::vector<bool> is_mapped(carried.size());
  Products offset;
  Vector direction;
  for (std::size_t k = 0; k < pivots.size(); ++k) {
    const Real own = coefficient(pivots[k].latent);
    is_mapped[pivots[k].latent] = true;
    begin_step(MapStep::constraining);
    direction.push_back(own * conditionals[k].sd);
    offset.add(own, conditionals[k].mean);
    for (std::size_t a = 0; a < pivots[k].neighbours.size(); ++a)
      carried[pivots[k].neighbours[a]].add(own, conditionals[k].multipliers[a]);
  }
  for (int i = 0; i < std::ssize(carried); ++i) {
    if (!is_mapped[i]) offset.add(coefficient(i), Graph::input(i));
  }
  return {abs(constraint.precision), constraint.offset + offset.total(MapStep::constraining),
          std::move(direction)};
}

// Each acts on the residuals that the ones before it leave.
std::vector<Narrowing> find_narrowings(std::span<const SoftConstraint> constraints,
                                       std::span<const Pivot> pivots,
                                       std::span<const Conditional> conditionals) {
  std::vector<Narrowing> narrowings;
  for (const SoftConstraint& constraint : constraints) {
    Narrowing own = in_residuals(constraint, pivots, conditionals);
    for (const Narrowing& earlier : narrowings) {
      const Real overlap = inner(earlier.direction, own.direction);
      own.offset += earlier.shift() * overlap;
      add_multiple(own.direction, -earlier.shrinkage() * overlap, earlier.direction);
    }
    own.factor = sqrt(1 + own.precision * inner(own.direction, own.direction));
    narrowings.push_back(std::move(own));
  }
  return narrowings;
}

Real pull_of(const Pivot& pivot, const Conditional& conditional, const std::vector<Real>& point,
             MapStep step) {
  Products pull;
  for (std::size_t a = 0; a < pivot.neighbours.size(); ++a)
    pull.add(conditional.multipliers[a], point[pivot.neighbours[a]]);
  return pull.total(step);
}

}  // namespace

Solution substitute(std::span<const Pivot> pivots, std::span<const Conditional> conditionals,
                    std::span<const SoftConstraint> constraints) {
  const std::vector<Narrowing> narrowings = find_narrowings(constraints, pivots, conditionals);
  std::vector<Real> inputs;
  for (int i = 0; i < Graph::current()->inputs(); ++i) inputs.push_back(Graph::input(i));
  Solution solution{inputs, inputs};

  Vector residuals;
  for (const Pivot& pivot : pivots) residuals.push_back(inputs[pivot.latent]);
  for (std::size_t k = narrowings.size(); k-- > 0;) narrowings[k].apply(residuals);
  for (std::size_t k = pivots.size(); k-- > 0;) {
    const Conditional& own = conditionals[k];
    const Real pull = pull_of(pivots[k], own, solution.to_model, MapStep::substituting);
    solution.to_model[pivots[k].latent] = own.mean + own.sd * residuals[k] - pull;
    const Real given_pull = pull_of(pivots[k], own, inputs, MapStep::inverting);
    residuals[k] = (inputs[pivots[k].latent] + given_pull - own.mean) / own.sd;
    solution.log_jacobians.push_back(own.log_sd);
  }
  for (const Narrowing& narrowing : narrowings) {
    narrowing.undo(residuals);
    solution.log_jacobians.push_back(-log(narrowing.factor));
  }
  for (std::size_t k = 0; k < pivots.size(); ++k) solution.from_model[pivots[k].latent] = residuals[k];
  return solution;
}

}  // namespace warpfrog::latents
