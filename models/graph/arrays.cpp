#include "models/graph/arrays.hpp"

#include <algorithm>
#include <set>

#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

namespace op = operations;

Graph& graph() { return *Graph::current(); }

bool is(const Primitive& primitive, Real x) {
  return !x.is_known() && graph().node(x.id()).primitive == &primitive;
}

}  // namespace

// Each array is a loop of its own, so a statement that runs many times is better traced row by row.
bool Arrays::suits(int rows) {
  constexpr int max_uses_by_site = 8;
  return pauses_ == 0 && rows >= graph().min_array_rows() &&
         ++uses_by_site_[graph().site()] <= max_uses_by_site;
}

Real Arrays::column(Series<double> numbers) {
  if (numbers.compacted().is_uniform()) return Real::data(numbers[0]);
  const NodeId id = graph().append(op::column, {}, static_cast<int>(numbers.entries().size()));
  numbers_.emplace(id, std::move(numbers));
  return Real::node(id);
}

// Only the elements of `source` that some row reads are kept, so every operand of the gather counts.
Real Arrays::gather(std::span<const Real> source, std::vector<int> positions) {
  std::vector<Real> read;
  std::vector<int> moved(source.size(), -1);
  for (int& position : positions) {
    if (moved[position] < 0) {
      moved[position] = static_cast<int>(read.size());
      read.push_back(source[position]);
    }
    position = moved[position];
  }
  return add_gather(settle(read), Series(std::move(positions)));
}

Real Arrays::add_gather(std::span<const Real> source, const Series<int>& positions) {
  if (std::all_of(source.begin(), source.end(), [&](Real x) { return identical(x, source[0]); }))
    return source[0];
  if (std::all_of(source.begin(), source.end(), [](Real x) { return x.is_known(); })) {
    std::vector<double> numbers;
    numbers.reserve(positions.entries().size());
    for (const int position : positions.entries()) numbers.push_back(source[position].value());
    return column(Series(std::move(numbers)));
  }
  const NodeId id = graph().append(op::gather, source, static_cast<int>(positions.entries().size()));
  positions_.emplace(id, positions);
  return Real::node(id);
}

const Series<double>* Arrays::find_numbers(Real x) const {
  return is(op::column, x) ? &numbers(x.id()) : nullptr;
}

Real Arrays::total(Real row, int rows) {
  if (graph().rows(row) <= 0) return Real::data(rows) * row;
  if (is(op::column, row)) return Real::data(op::evaluate(op::sum, numbers(row.id()).entries()));
  return Real::node(graph().append(op::array_total, {&row, 1}, holds_total));
}

Real Arrays::apply(const Primitive& primitive, std::span<const Real> operands) {
  int rows = 0;
  for (const Real x : operands) rows = std::max(rows, graph().rows(x));
  if (rows == 0 && pauses_ == 0 && op::is_linear(primitive, operands)) {
    return Real::node(graph().append(primitive, operands, holds_total));
  }
  const std::vector<Real> settled = settle(operands);
  if (rows == 0) return warpfrog::apply(primitive, settled);
  if (std::all_of(settled.begin(), settled.end(), [](Real x) { return x.is_known() || is(op::column, x); })) {
    return compute_column(primitive, settled, rows);
  }
  if (NodeId gather = -1; gathers_alike(settled, gather)) return apply_to_source(primitive, settled, gather);
  return Real::node(graph().append(primitive, settled, rows));
}

Real Arrays::compute_column(const Primitive& primitive, std::span<const Real> operands, int rows) {
  std::vector<Series<double>> columns;
  for (const Real x : operands)
    columns.push_back(x.is_known() ? Series<double>({x.value()}) : numbers(x.id()));
  std::vector<double> result(rows), x(operands.size());
  for (int row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = columns[k][row];
    result[row] = op::evaluate(primitive, x);
  }
  return column(Series(std::move(result)));
}

bool Arrays::gathers_alike(std::span<const Real> operands, NodeId& gather) const {
  for (const Real x : operands) {
    if (graph().rows(x) == 0) continue;
    if (!is(op::gather, x) || (gather >= 0 && positions(gather) != positions(x.id()))) return false;
    gather = x.id();
  }
  return 2 * std::ssize(graph().operands(gather)) <= graph().node(gather).rows;
}

// `exp(effect[group])` takes one exponential for each group, not for each row.
Real Arrays::apply_to_source(const Primitive& primitive, std::span<const Real> operands, NodeId gather) {
  std::vector<Real> source(graph().operands(gather).size()), x(operands.size());
  for (std::size_t i = 0; i < source.size(); ++i) {
    for (std::size_t k = 0; k < x.size(); ++k)
      x[k] = graph().rows(operands[k]) == 0 ? operands[k] : graph().operands(operands[k].id())[i];
    source[i] = warpfrog::apply(primitive, x);
  }
  return add_gather(source, Series(positions(gather)));
}

std::vector<Real> Arrays::settle(std::span<const Real> operands) {
  std::vector<Real> settled(operands.begin(), operands.end());
  for (Real& x : settled) {
    if (graph().rows(x) != holds_total) continue;
    expand_with_ancestors(x.id());
    x = expanded_.at(x.id())[0];
  }
  return settled;
}

std::vector<Real> Arrays::expand(Real row, int rows) {
  if (graph().rows(row) <= 0) return std::vector<Real>(rows, row);
  expand_with_ancestors(row.id());
  return expanded_.at(row.id());
}

void Arrays::expand_with_ancestors(NodeId id) {
  std::set<NodeId> missing;
  for (std::vector<NodeId> pending{id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    if (expanded_.contains(next) || !missing.insert(next).second) continue;
    for (const Real x : graph().operands(next)) {
      if (graph().rows(x) != 0) pending.push_back(x.id());
    }
  }
  const Site site = graph().site();
  for (const NodeId next : missing) {
    graph().set_site(graph().node(next).site);
    expanded_.emplace(next, expand_node(next));
  }
  graph().set_site(site);
}

std::vector<Real> Arrays::expand_node(NodeId id) {
  const Graph::Node node = graph().node(id);
  const std::vector<Real> operands(graph().operands(id).begin(), graph().operands(id).end());
  if (node.primitive == &op::array_total) return {sum(expanded_.at(operands[0].id()))};
  std::vector<Real> result(std::max(1, node.rows)), x = operands;
  if (node.primitive == &op::column) {
    std::ranges::transform(numbers(id).entries(), result.begin(), Real::data);
  } else if (node.primitive == &op::gather) {
    std::ranges::transform(positions(id).entries(), result.begin(),
                           [&](int position) { return operands[position]; });
  } else {
    std::vector<const Real*> rows_of(operands.size());
    for (std::size_t k = 0; k < x.size(); ++k) {
      if (graph().rows(operands[k]) != 0) rows_of[k] = expanded_.at(operands[k].id()).data();
    }
    for (std::size_t row = 0; row < result.size(); ++row) {
      for (std::size_t k = 0; k < x.size(); ++k) x[k] = rows_of[k] != nullptr ? rows_of[k][row] : x[k];
      result[row] =
          node.primitive == &op::select ? select(x[0], x[1], x[2]) : warpfrog::apply(*node.primitive, x);
    }
  }
  return result;
}

}  // namespace warpfrog
