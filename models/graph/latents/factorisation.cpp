#include "models/graph/latents/factorisation.hpp"

#include <algorithm>

#include "models/graph/plan/dag.hpp"

namespace warpfrog::latents {
namespace {

// A pivot is a difference, which loses all its digits deep in a funnel. A diagonal that is larger by some
// hundreds of roundings keeps it positive there.
constexpr double diagonal_excess = 1 + 0x1p-44;

// Each step has a site for each short length of its sum, so that the planner unrolls those and no others.
constexpr Site lengths = plan::short_sum + 2;
enum MapStep : Site { multiplying = 1, diagonal, coupling, forcing, reducing, substituting, inverting };

Site site_of(MapStep step, std::size_t length = 0) {
  return first_map_site + 2 * lengths * step + static_cast<Site>(std::min<std::size_t>(length, lengths - 1));
}

}  // namespace

void Factorisation::Products::add(Real a, Real b) {
  left.push_back(a);
  right.push_back(b);
}

Real Factorisation::Products::total(Site site) const {
  Graph::current()->set_site(site + static_cast<Site>(std::min<std::size_t>(left.size(), lengths - 1)));
  return dot(left, right);
}

Factorisation::Factorisation(const std::vector<Pivot>& pivots, int inputs)
    : pivots_(pivots), positions_(inputs, pivots.size()), columns_(pivots.size()) {
  for (std::size_t k = 0; k < pivots.size(); ++k) positions_[pivots[k].latent] = k;
}

bool Factorisation::needs(int row, int column) const {
  return std::min(position(row), position(column)) < pivots_.size();
}

Factorisation::Entry& Factorisation::entry(int row, int column) {
  return position(row) <= position(column) ? columns_[position(row)][column]
                                           : columns_[position(column)][row];
}

void Factorisation::add(int row, int column, Real a, Real b) { entry(row, column).given.add(a, b); }

Solution Factorisation::solve() {
  Graph& graph = *Graph::current();
  const auto reduced = [&](int row, int column, MapStep step, Real excess = 1) {
    const Entry& own = entry(row, column);
    const Real given = own.given.total(site_of(step)), taken = own.taken.total(site_of(step) + lengths);
    graph.set_site(site_of(step));
    return excess * given - taken;
  };
  struct Column {
    Real mean, sd;
    std::vector<Real> multipliers;  // of its neighbours
  };
  std::vector<Column> factor;
  Solution solution;
  for (const auto& [j, neighbours] : pivots_) {
    // Any pivot but 0 gives a bijection, so a Q that is not positive definite is no error.
    const Real pivot = abs(reduced(j, j, diagonal, diagonal_excess)), variance = inv(pivot);
    solution.log_jacobians.push_back(-0.5 * log(pivot));
    const Real sd = sqrt(variance), force = reduced(j, absent, forcing);
    Column& column = factor.emplace_back(Column{force * variance, sd});
    std::vector<Real> couplings;
    for (const int i : neighbours) {
      couplings.push_back(reduced(i, j, coupling));
      graph.set_site(site_of(reducing));
      column.multipliers.push_back(couplings.back() * variance);
    }
    for (std::size_t a = 0; a < neighbours.size(); ++a) {
      if (needs(neighbours[a], absent)) entry(neighbours[a], absent).taken.add(couplings[a], column.mean);
      for (std::size_t b = 0; b <= a; ++b) {
        if (needs(neighbours[a], neighbours[b]))
          entry(neighbours[a], neighbours[b]).taken.add(couplings[a], column.multipliers[b]);
      }
    }
    columns_[position(j)].clear();
  }

  for (int i = 0; i < graph.inputs(); ++i) solution.to_model.push_back(Graph::input(i));
  solution.from_model = solution.to_model;
  for (std::size_t k = pivots_.size(); k-- > 0;) {
    const Column& column = factor[k];
    const Real own = Graph::input(pivots_[k].latent);
    Products forward{column.multipliers}, backward{column.multipliers};
    for (const int i : pivots_[k].neighbours) {
      forward.right.push_back(solution.to_model[i]);
      backward.right.push_back(Graph::input(i));
    }
    const Real pull = forward.total(site_of(substituting));
    solution.to_model[pivots_[k].latent] = column.mean + column.sd * own - pull;
    const Real given_pull = backward.total(site_of(inverting));
    solution.from_model[pivots_[k].latent] = (own + given_pull - column.mean) / column.sd;
  }
  return solution;
}

void add_summands(const Precision& precision, std::span<const double> sites, std::span<const double> means,
                  Copier& copy, Factorisation& factorisation) {
  const auto value = [&](Symbol symbol) { return symbol == absent ? Real(1) : copy(Real::node(symbol)); };
  // An effect that only one form has, as in a Gaussian process, shares its products with nothing. Its number
  // then goes with its own symbol, which saves a slot for each summand.
  Summand last{absent, absent, absent, 0};
  Real last_left;
  precision.visit(sites, means, [&](const Summand& summand) {
    const Effect &row = precision.effects()[summand.row], &column = precision.effects()[summand.column];
    if (!factorisation.needs(row.latent, column.latent)) return;
    const Real weight = value(summand.weight), left = value(row.symbol), right = value(column.symbol);
    Graph::current()->set_site(site_of(multiplying));
    if (row.uses > 1 || column.uses > 1 || left.is_known() || right.is_known())
      return factorisation.add(row.latent, column.latent, Real::data(summand.number), weight * left * right);
    if (summand.weight != last.weight || summand.row != last.row || summand.number != last.number)
      last_left = Real::data(summand.number) * (weight * left);
    last = summand;
    factorisation.add(row.latent, column.latent, last_left, right);
  });
}

}  // namespace warpfrog::latents
