// Emits loops of long sums as calls into kernels/blocks.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/blocks/dense_product.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::codegen {
namespace {

// Sums as compressed sparse rows. Entry j is nodes[j] * factors[j]; in a linear sum the factor is known.
struct Rows {
  std::vector<int> starts{0};
  std::vector<NodeId> nodes;
  std::vector<Real> factors;
  std::vector<double> offsets;

  int size() const { return static_cast<int>(offsets.size()); }
};

Rows read_rows(const plan::Dag& dag, const plan::Loop& loop) {
  Rows rows;
  std::size_t entries = 0;
  for (const NodeId id : loop.rows) entries += dag.length(id);
  rows.nodes.reserve(entries);
  rows.factors.reserve(entries);
  for (const NodeId id : loop.rows) {
    const auto x = dag[id].operands;
    const bool pairs = dag[id].primitive == &operations::dot;
    double offset = 0;
    for (std::size_t i = 0; i < x.size(); i += pairs ? 2 : 1) {
      Real node = x[i], factor = pairs ? x[i + 1] : 1;
      if (node.is_known()) std::swap(node, factor);
      if (node.is_known()) {
        offset += node.value() * factor.value();
      } else {
        rows.nodes.push_back(node.id());
        rows.factors.push_back(factor);
      }
    }
    rows.starts.push_back(static_cast<int>(rows.nodes.size()));
    rows.offsets.push_back(offset);
  }
  return rows;
}

bool is_dense(const Rows& rows) {
  const int columns = rows.starts[1];
  for (int row = 1; row < rows.size(); ++row) {
    if (!std::equal(rows.nodes.begin(), rows.nodes.begin() + columns, rows.nodes.begin() + rows.starts[row],
                    rows.nodes.begin() + rows.starts[row + 1])) {
      return false;
    }
  }
  return rows.size() >= blocks::panel_rows && std::all_of(rows.factors.begin(), rows.factors.end(),
                                                          [](Real x) { return std::isfinite(x.value()); });
}

LoopCode emit_dense(Context& context, int loop, const Rows& rows) {
  const std::size_t columns = rows.starts[1];
  plan::Column column{.coefficients = {rows.nodes.begin(), rows.nodes.begin() + rows.starts[1]}};
  for (std::size_t k = 0; k < columns; ++k) {
    std::vector<double> entries(rows.size());
    for (std::size_t row = 0; row < entries.size(); ++row)
      entries[row] = rows.factors[row * columns + k].value();
    column.matrix.emplace_back(std::move(entries));
  }
  const int first_slot = context.layout.slots_of(loop).first;
  return emit_product(context, column, rows.offsets,
                      {first_slot, first_slot, context.needs_backward(context.plan.loops[loop])});
}

LoopCode emit_sparse(Context& context, int loop, const Rows& rows) {
  Layout& layout = context.layout;
  const bool linear = context.plan.loops[loop].kind == plan::Loop::Kind::linear_sums;
  std::vector<double> coefficients;
  std::vector<NodeId> factors;
  for (const Real factor : rows.factors) {
    if (linear) {
      coefficients.push_back(factor.value());
    } else {
      factors.push_back(factor.id());
    }
  }
  const std::string fields[] = {
      layout.indexes(rows.starts),           layout.indexes(layout.slots(rows.nodes)),
      layout.indexes(layout.slots(factors)), layout.numbers(coefficients),
      layout.numbers(rows.offsets),          layout.integer(layout.slots_of(loop).first)};
  const std::string sums = fmt::format("blocks::SparseSums<{}>{{{}}}", linear, fmt::join(fields, ", "));
  const double work = (linear ? 5.0 : 8.0) * static_cast<double>(rows.nodes.size());
  LoopCode code{
      .forward = {.rows = sums + ".forward<T>(team, begin, end, value);\n"}, .work = work, .row_work = 20};
  if (context.sharing == Sharing::solo) {
    code.backward.rows = sums + ".backward<T>(begin, end, value, adjoint);\n";
  } else if (context.needs_backward(context.plan.loops[loop])) {
    std::vector<int> row_of;
    for (int row = 0; row < rows.size(); ++row) row_of.resize(rows.starts[row + 1], row);
    const int first_edge = layout.add_edges(rows.nodes.size()),
              first_factor_edge = layout.add_edges(factors.size());
    layout.connect_edges(first_edge, Series(rows.nodes), rows.nodes.size());
    layout.connect_edges(first_factor_edge, Series(factors), factors.size());
    const std::string edges[] = {layout.indexes(row_of), layout.integer(first_edge),
                                 layout.integer(first_factor_edge)};
    code.backward.rows = fmt::format("{}.backward_to_edges<T>(team, begin, end, value, adjoint, {});\n", sums,
                                     fmt::join(edges, ", "));
  }
  return code;
}

}  // namespace

LoopCode emit_sums(Context& context, const plan::Stage& stage, int loop) {
  const Rows rows = read_rows(context.plan.dag, context.plan.loops[loop]);
  const bool dense =
      !stage.recurrent && context.plan.loops[loop].kind == plan::Loop::Kind::linear_sums && is_dense(rows);
  return dense ? emit_dense(context, loop, rows) : emit_sparse(context, loop, rows);
}

}  // namespace warpfrog::codegen
