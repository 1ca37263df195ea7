#include "models/codegen/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "kernels/blocks/dense_product.hpp"
#include "models/codegen/precision.hpp"
#include "models/graph/lookup.hpp"

namespace warpfrog::codegen {
namespace {

// Stores a table row by row for one thread, and column by column for a team, as each reads it.
template <class Entry>
void write_columns(const std::vector<Series<Entry>>& columns, std::size_t rows, Sharing sharing,
                   Entry* table) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t k = 0; k < columns.size(); ++k) {
      table[sharing == Sharing::solo ? row * columns.size() + k : k * rows + row] = columns[k][row];
    }
  }
}

// One thread runs a loop with products in tiles, so that the matrix is still cached for the backward pass.
constexpr int tile_rows = 4 * blocks::panel_rows;

// A float cannot hold the address of a table.
bool reads_tables(const Graph& body) {
  for (NodeId id = body.inputs(); id < body.size(); ++id) {
    if (body.node(id).primitive == &table_entry) return true;
  }
  return false;
}

Access read_slot(const std::string& slot, bool invariant = false) {
  return {fmt::format("value[{}]", slot), slot, invariant};
}

}  // namespace

Table::Table(Context& context, const plan::Stage& stage, const plan::Loop& loop, std::string prefix)
    : context_(context),
      stage_(stage),
      rows_(loop.size),
      is_single_(runs_in_single(context, loop) && !reads_tables(loop.body)),
      prefix_(std::move(prefix)) {
  Layout& layout = context.layout;
  for (const plan::Column& column : loop.columns) {
    accesses_.push_back(column.is_slot()     ? access_slots(column.nodes)
                        : column.is_number() ? access_numbers(column.numbers)
                                             : access_product(column, context.needs_backward(loop)));
  }
  if (!loop.weights.empty()) accesses_.push_back(access_numbers(Series(loop.weights)));

  const std::size_t rows = rows_;
  declarations_ += fmt::format("[[maybe_unused]] const int {}rows = {};\n", prefix_, layout.integer(rows_));
  if (!scalars_.empty()) declare_table("double", "scalars", layout.numbers(scalars_), scalars_.size());
  if (!numbers_.empty()) {
    const auto write = [columns = numbers_, rows, sharing = context.sharing](double* table) {
      write_columns(columns, rows, sharing, table);
    };
    declare_table(is_single_ ? "float" : "double", "numbers",
                  layout.numbers(rows * numbers_.size(), write, is_single_), numbers_.size());
  }
  if (!indexes_.empty()) {
    std::vector<int> table(rows * indexes_.size());
    write_columns(indexes_, rows, context.sharing, table.data());
    declare_table("int", "indexes", layout.indexes(table), indexes_.size());
  }
}

std::string Table::declare(int value) {
  std::string name = fmt::format("{}k{}", prefix_, declared_++);
  declarations_ += fmt::format("[[maybe_unused]] const int {} = {};\n", name, context_.layout.integer(value));
  return name;
}

void Table::declare_table(std::string_view type, std::string_view table, const std::string& start,
                          std::size_t width) {
  declarations_ += fmt::format(
      "[[maybe_unused]] const {0}* const {1}{2} = {3};\n[[maybe_unused]] constexpr i64 {1}{2}_width = {4};\n",
      type, prefix_, table, start, width);
}

std::string Table::entry(std::string_view table, std::size_t column) const {
  return context_.sharing == Sharing::solo
             ? fmt::format("{0}{1}[i * {0}{1}_width + {2}]", prefix_, table, column)
             : fmt::format("{0}{1}[{2} * {0}rows + i]", prefix_, table, column);
}

Access Table::access_numbers(const Series<double>& numbers) {
  if (numbers.is_uniform()) {
    scalars_.push_back(numbers[0]);
    return {.value = fmt::format("math::splat<T>({}scalars[{}])", prefix_, scalars_.size() - 1),
            .invariant = true};
  }
  numbers_.push_back(numbers);
  const std::string number = entry("numbers", numbers_.size() - 1);
  return {is_single_ ? number : fmt::format("math::splat<T>({})", number)};
}

Access Table::access_slots(const Series<NodeId>& nodes) {
  const Layout& layout = context_.layout;
  if (nodes.is_uniform()) {
    const bool written_here = std::ranges::count(stage_.loops, layout.writer(nodes[0])) > 0;
    return read_slot(declare(layout.slot(nodes[0])), !written_here && rows_ > 1);
  }
  std::vector<int> slots(rows_);
  for (int row = 0; row < rows_; ++row) slots[row] = layout.slot(nodes[row]);
  const int stride = slots[1] - slots[0];
  if (std::ranges::adjacent_find(slots, [&](int a, int b) { return b - a != stride; }) != slots.end()) {
    indexes_.emplace_back(std::move(slots));
    return read_slot(entry("indexes", indexes_.size() - 1));
  }
  const std::string first = declare(slots[0]);
  return read_slot(stride == 1 ? first + " + i" : fmt::format("{} + {} * i", first, declare(stride)));
}

Access Table::access_product(const plan::Column& column, bool needs_backward) {
  const int held = context_.sharing == Sharing::solo ? tile_rows : rows_;
  const ProductSlots slots{context_.layout.add_scratch(held + blocks::panel_rows),
                           context_.layout.add_edges(held), needs_backward};
  const std::string first_value = declare(slots.first_value), first_adjoint = declare(slots.first_adjoint);
  const LoopCode code = emit_product(context_, column, std::vector<double>(rows_), slots);
  Pass& pass = products_.forward;
  pass.operands += code.forward.operands;
  std::ranges::copy(code.forward.products_before, std::back_inserter(pass.products_before));
  pass.before += code.forward.rows + "team.sync();\n";
  if (needs_backward) {
    pass.before += fmt::format("for_each(team, end - begin, [&](int i) {{ adjoint[{} + i] = T{{}}; }});\n",
                               first_adjoint);
    pass.after += "team.sync();\n" + code.backward.rows;
    pass.results += code.backward.results;
    std::ranges::copy(code.backward.products_after, std::back_inserter(pass.products_after));
  }
  products_.work += code.work;
  products_.single_work += code.single_work;
  products_.row_work += code.row_work;
  return {fmt::format("value[{} + i - begin]", first_value), first_adjoint + " + i - begin"};
}

void Table::add_products(Pass& pass) const {
  const Pass& products = products_.forward;
  if (products.before.empty()) return;
  pass.operands = products.operands;
  pass.products_before = products.products_before;
  pass.products_after = products.products_after;
  pass.results = products.results;
  pass.rows = products.before + pass.rows + products.after;
  if (context_.sharing != Sharing::solo) return;
  pass.rows = fmt::format(
      "for (int tile = begin, stop = end; tile < stop; tile += {0}) {{\n"
      "const int begin = tile, end = stop - tile < {0} ? stop : tile + {0};\n{1}}}\n",
      tile_rows, pass.rows);
}

}  // namespace warpfrog::codegen
