#include "models/library/rows.hpp"

#include <algorithm>

#include "models/graph/arrays.hpp"

namespace warpfrog {
namespace {

Arrays& arrays() { return Graph::current()->arrays(); }

Series<double> numbers_of(const Value& known) {
  if (const Series<double>* packed = known.packed()) return *packed;
  std::vector<double> numbers(known.size());
  std::ranges::transform(known.elements(), numbers.begin(), &Real::value);
  return Series(std::move(numbers));
}

// A value whose elements are already nodes is left alone, since in an array each would need a slot.
bool has_row(const Value& value, int rows) {
  return value.is_scalar() ||
         (value.dims().size() == 1 && value.size() == rows && (value.row() || value.is_known()));
}

Real row_of(const Value& value) {
  if (value.is_scalar()) return value.scalar();
  return value.row() ? *value.row() : arrays().column(numbers_of(value));
}

const Value* first_container(std::span<const Value> values) {
  const auto found = std::ranges::find_if_not(values, &Value::is_scalar);
  return found == values.end() ? nullptr : &*found;
}

std::optional<Real> trace_row(std::span<const Value> arguments, const RowFunction& function) {
  const Value* first = first_container(arguments);
  if (first == nullptr || is_short(*first)) return std::nullopt;
  if (!std::ranges::all_of(arguments, [&](const Value& x) { return has_row(x, first->size()); }) ||
      !arrays().suits(first->size())) {
    return std::nullopt;
  }
  std::vector<Value> row;
  for (const Value& x : arguments)
    row.emplace_back(row_of(x), x.kind() == Kind::integer ? Kind::integer : Kind::real);
  try {
    return function(row);
  } catch (const RowsDiffer&) {
    return std::nullopt;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

Value from_row(Kind kind, int rows, Real row) {
  if (row.is_known()) return Value::filled(kind, {rows}, row);
  const Series<double>* numbers = arrays().find_numbers(row);
  return numbers != nullptr ? Value::from_numbers(kind, {rows}, *numbers) : Value::from_row(kind, rows, row);
}

}  // namespace

std::optional<Value> map_rows(std::span<const Value> arguments, const RowFunction& function) {
  const std::optional<Real> row = trace_row(arguments, function);
  if (!row) return std::nullopt;
  Kind kind = Kind::real;
  for (const Value& x : arguments) kind = std::max(kind, x.kind());
  return from_row(kind, first_container(arguments)->size(), *row);
}

std::optional<Real> sum_rows(std::span<const Value> arguments, const RowFunction& function) {
  const std::optional<Real> row = trace_row(arguments, function);
  return row ? std::optional(arrays().total(*row, first_container(arguments)->size())) : std::nullopt;
}

std::optional<Value> multiply_rows(const Value& matrix, const Value& vector) {
  if (is_short(matrix) || matrix.kind() != Kind::matrix || vector.kind() != Kind::vector ||
      !matrix.is_known() || !arrays().suits(matrix.rows())) {
    return std::nullopt;
  }
  const Series<double> numbers = numbers_of(matrix);
  const std::size_t rows = matrix.rows();
  std::vector<Real> columns(matrix.cols());
  for (std::size_t k = 0; k < columns.size(); ++k) columns[k] = arrays().column(numbers.part(k * rows, rows));
  return from_row(Kind::vector, matrix.rows(), dot(columns, vector.elements()));
}

std::optional<Value> gather_rows(const Value& source, const Value& indexes) {
  if (is_short(indexes) || source.dims().size() != 1 || source.kind() == Kind::tuple || !indexes.is_known() ||
      !arrays().suits(indexes.size())) {
    return std::nullopt;
  }
  std::vector<int> positions(indexes.size());
  for (int i = 0; i < indexes.size(); ++i) {
    if (!(indexes[i].value() >= 1 && indexes[i].value() <= source.size())) return std::nullopt;
    positions[i] = static_cast<int>(indexes[i].value()) - 1;
  }
  return from_row(source.kind(), indexes.size(), arrays().gather(source.elements(), std::move(positions)));
}

}  // namespace warpfrog
