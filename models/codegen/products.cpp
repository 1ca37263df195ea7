// Emits a data matrix times a vector of slots, for one chain's threads or batched over all chains.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "kernels/blocks/dense_product.hpp"
#include "models/codegen/loop_code.hpp"
#include "models/codegen/precision.hpp"

namespace warpfrog::codegen {
namespace {

LoopCode emit_in_panels(Context& context, const plan::Column& column, std::vector<double> offsets,
                        ProductSlots slots) {
  constexpr std::size_t panel = blocks::panel_rows;
  Layout& layout = context.layout;
  const std::size_t rows = offsets.size(), columns = column.matrix.size();
  offsets.resize((rows + panel - 1) / panel * panel);
  const auto write_panels = [matrix = column.matrix, rows](double* entry) {
    for (std::size_t first = 0; first < rows; first += panel) {
      for (const Series<double>& entries : matrix) {
        for (std::size_t row = first; row < first + panel; ++row) *entry++ = row < rows ? entries[row] : 0;
      }
    }
  };
  const bool is_single = runs_in_single(context, column.matrix);
  const std::string fields[] = {layout.numbers(offsets.size() * columns, write_panels, is_single),
                                layout.numbers(offsets), layout.indexes(layout.slots(column.coefficients)),
                                layout.integer(static_cast<int>(rows)),
                                layout.integer(static_cast<int>(columns))};
  context.headers.emplace("kernels/blocks/dense_product.hpp");
  const std::string product =
      fmt::format("blocks::DenseProduct<T, {}, {}>{{{}}}.rows_between(begin, end)",
                  is_single ? single_type : "T", is_single ? "float" : "double", fmt::join(fields, ", "));
  const std::string_view team = context.sharing == Sharing::team ? "team, " : "";
  return {.forward = {.rows = fmt::format("{}.forward({}value, {});\n", product, team,
                                          layout.integer(slots.first_value))},
          .backward = {.rows = fmt::format("{}.backward({}adjoint, {});\n", product, team,
                                           layout.integer(slots.first_adjoint))},
          .single_work = is_single ? 2.0 * static_cast<double>(rows * columns) : 0};
}

// Returns where the matrix starts in the table of numbers.
template <class Entry>
int store_by_columns(Layout& layout, const std::vector<Series<double>>& matrix, std::size_t rows) {
  const std::size_t bytes = rows * matrix.size() * sizeof(Entry);
  return layout.store_numbers((bytes + sizeof(double) - 1) / sizeof(double), [matrix, rows](double* table) {
    auto* next = reinterpret_cast<char*>(table);
    for (const Series<double>& column : matrix) {
      for (std::size_t row = 0; row < rows; ++row, next += sizeof(Entry)) {
        const auto entry = static_cast<Entry>(column[row]);
        std::memcpy(next, &entry, sizeof entry);
      }
    }
  });
}

// A statement that sets `to[i]` to `from`, which may use i, for each i below `count`.
std::string assign_each(Layout& layout, std::size_t count, const std::string& to, const std::string& from) {
  return fmt::format("for_each_batch(team, {}, [&](auto i) {{ store_at({}, i, {}); }});\n",
                     layout.integer(static_cast<int>(count)), to, from);
}

std::string element_of(const std::string& array) { return fmt::format("load_at({}, i)", array); }

// The coefficients are gathered into consecutive slots, and their adjoints come back as edges. In single
// precision the product has slots of its own for floats, and the kernel converts on the way in and out.
LoopCode emit_batched(Context& context, const plan::Column& column, const std::vector<double>& offsets,
                      ProductSlots slots) {
  Layout& layout = context.layout;
  const std::size_t rows = offsets.size(), columns = column.matrix.size();
  const bool is_single = runs_in_single(context, column.matrix);
  const bool has_offsets = std::ranges::any_of(offsets, [](double offset) { return offset != 0; });
  const auto slots_for = [&](std::size_t count) { return is_single ? (count + 1) / 2 : count; };
  const auto doubles = [&](std::string_view memory, int slot) {
    return fmt::format("{} + {}", memory, layout.integer(slot));
  };
  const auto floats = [&](std::string_view memory, int slot) {
    return fmt::format("reinterpret_cast<float*>({})", doubles(memory, slot));
  };

  const BatchedProduct forward{
      .matrix = (is_single ? store_by_columns<float> : store_by_columns<double>)(layout, column.matrix, rows),
      .rows = static_cast<int>(rows),
      .columns = static_cast<int>(columns),
      .operand_slot = layout.add_scratch(slots_for(columns)),
      .result_slot = is_single ? layout.add_scratch(slots_for(rows)) : slots.first_value,
      .adds = has_offsets && !is_single,
      .is_single = is_single};
  LoopCode code{.forward = {.products_before = {forward}},
                .single_work = is_single ? 2.0 * static_cast<double>(rows * columns) : 0};
  code.forward.operands = fmt::format(
      "for_each(team, {}, [&](int k) {{ ({})[k] = value[({})[k]]; }});\n", layout.integer(forward.columns),
      is_single ? floats("value", forward.operand_slot) : doubles("value", forward.operand_slot),
      layout.indexes(layout.slots(column.coefficients)));
  const std::string values = doubles("value", slots.first_value);
  const std::string offset = has_offsets ? element_of(layout.numbers(offsets)) : "0.0";
  if (is_single) {
    code.forward.rows =
        assign_each(layout, rows, values, element_of(floats("value", forward.result_slot)) + " + " + offset);
  } else if (has_offsets) {
    code.forward.operands += assign_each(layout, rows, values, offset);
  }
  if (!slots.needs_backward) return code;

  const int first_edge = layout.add_edges(columns);
  layout.connect_edges(first_edge, Series(column.coefficients), columns);
  BatchedProduct backward = forward;
  backward.operand_slot = is_single ? layout.add_edges(slots_for(rows)) : slots.first_adjoint;
  backward.result_slot = is_single ? layout.add_edges(slots_for(columns)) : first_edge;
  backward.adds = false;
  backward.is_backward = true;
  code.backward.products_after = {backward};
  if (!is_single) return code;
  code.backward.rows = assign_each(layout, rows, floats("adjoint", backward.operand_slot),
                                   element_of(doubles("adjoint", slots.first_adjoint)));
  code.backward.results = assign_each(layout, columns, doubles("adjoint", first_edge),
                                      element_of(floats("adjoint", backward.result_slot))) +
                          "team.sync();\n";
  return code;
}

}  // namespace

LoopCode emit_product(Context& context, const plan::Column& column, std::vector<double> offsets,
                      ProductSlots slots) {
  const auto rows = static_cast<double>(offsets.size()), columns = static_cast<double>(column.matrix.size());
  LoopCode code = context.sharing == Sharing::batched
                      ? emit_batched(context, column, offsets, slots)
                      : emit_in_panels(context, column, std::move(offsets), slots);
  code.work = 2 * rows * columns;
  code.row_work = 10 * columns;
  DenseWork& dense = context.dense;
  if (!column.is_narrow) dense = {dense.products + 1, dense.entries + rows * columns, dense.rows + rows};
  return code;
}

}  // namespace warpfrog::codegen
