// Functions that slice, join and convert containers, and compute nothing.
#include <algorithm>

#include "models/library/checks.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

// `count` entries of an array or a vector, from `first` on, counting from 0.
Value pick(const Value& x, int first, int count, int step) {
  std::vector<int> dims(x.dims().begin(), x.dims().end());
  dims[0] = count;
  if (x.kind() == Kind::tuple) {
    std::vector<Value> members;
    for (const Value& member : x.members()) members.push_back(pick(member, first, count, step));
    return Value::tuple(std::move(members), std::move(dims));
  }
  const std::size_t stride = element_count(x.dims().subspan(1));
  std::vector<Real> elements;
  elements.reserve(count * stride);
  for (int i = 0; i < count; ++i) {
    const auto entry = x.elements().subspan((first + i * step) * stride, stride);
    elements.insert(elements.end(), entry.begin(), entry.end());
  }
  return {x.kind(), std::move(dims), std::move(elements)};
}

// From here on, indexes count from 1.
Value segment(const Value& x, int first, int count) {
  require_range(first, count, x.dims()[0]);
  return pick(x, first - 1, count, 1);
}

Value block(const Value& x, int row, int col, int rows, int cols, Kind kind) {
  require_range(row, rows, x.rows());
  require_range(col, cols, x.cols());
  return tabulate(
      rows, cols, [&](int i, int j) { return x(row - 1 + i, col - 1 + j); }, kind);
}

int integer(Arguments x, int position) { return x[position].known_integer(); }

void add_slices(Library& library) {
  constexpr const char* with_count =
      "vector(vector, int); row_vector(row_vector, int); array[] T(array[] T, int)";
  library.add("head", with_count, [](Arguments x) { return segment(x[0], 1, integer(x, 1)); });
  library.add("tail", with_count, [](Arguments x) {
    const int count = size_argument(x[1]);
    return segment(x[0], std::max(x[0].dims()[0] - count, 0) + 1, count);
  });
  library.add("segment",
              "vector(vector, int, int); row_vector(row_vector, int, int); array[] T(array[] T, int, int)",
              [](Arguments x) { return segment(x[0], integer(x, 1), integer(x, 2)); });
  library.add("reverse", "vector(vector); row_vector(row_vector); array[] T(array[] T)",
              [](Arguments x) { return pick(x[0], x[0].dims()[0] - 1, x[0].dims()[0], -1); });
  library.add("block", "matrix(matrix, int, int, int, int)", [](Arguments x) {
    return block(x[0], integer(x, 1), integer(x, 2), integer(x, 3), integer(x, 4), Kind::matrix);
  });
  library.add("sub_col", "vector(matrix, int, int, int)", [](Arguments x) {
    return block(x[0], integer(x, 1), integer(x, 2), integer(x, 3), 1, Kind::vector);
  });
  library.add("sub_row", "row_vector(matrix, int, int, int)", [](Arguments x) {
    return block(x[0], integer(x, 1), integer(x, 2), 1, integer(x, 3), Kind::row_vector);
  });
  library.add("col", "vector(matrix, int)",
              [](Arguments x) { return block(x[0], 1, integer(x, 1), x[0].rows(), 1, Kind::vector); });
  library.add("row", "row_vector(matrix, int)",
              [](Arguments x) { return block(x[0], integer(x, 1), 1, 1, x[0].cols(), Kind::row_vector); });
}

std::vector<Real> concatenated(const Value& a, const Value& b) {
  std::vector<Real> elements(a.elements().begin(), a.elements().end());
  elements.insert(elements.end(), b.elements().begin(), b.elements().end());
  return elements;
}

Value append_array(const Value& a, const Value& b) {
  // An empty array fits any other, whatever sizes its entries were declared with.
  if (a.dims()[0] == 0) return b.promoted(a.type());
  if (b.dims()[0] == 0) return a.promoted(b.type());
  require_same_dims(a.entry(0), b.entry(0));
  std::vector<int> dims(a.dims().begin(), a.dims().end());
  dims[0] += b.dims()[0];
  if (a.kind() != Kind::tuple) {
    return {a.kind() == Kind::integer ? b.kind() : a.kind(), std::move(dims), concatenated(a, b)};
  }
  std::vector<Value> members;
  for (std::size_t i = 0; i < a.members().size(); ++i)
    members.push_back(append_array(a.members()[i], b.members()[i]));
  return Value::tuple(std::move(members), std::move(dims));
}

Value append_columns(Arguments x) {
  require_same_size("the rows on the left", x[0].rows(), "those on the right", x[1].rows());
  return make_matrix(Kind::matrix, x[0].rows(), x[0].cols() + x[1].cols(), concatenated(x[0], x[1]));
}

Value append_rows(Arguments x) {
  require_same_size("the columns above", x[0].cols(), "those below", x[1].cols());
  const int above = x[0].rows();
  return tabulate(above + x[1].rows(), x[0].cols(),
                  [&](int i, int j) { return i < above ? x[0](i, j) : x[1](i - above, j); });
}

void add_joins(Library& library) {
  library.add("append_array", "array[] T(array[] T, array[] T)",
              [](Arguments x) { return append_array(x[0], x[1]); });
  library.add("append_row", "vector(vector, vector); vector(real, vector); vector(vector, real)",
              [](Arguments x) { return Value::vector(concatenated(x[0], x[1])); });
  library.add(
      "append_col",
      "row_vector(row_vector, row_vector); row_vector(real, row_vector); row_vector(row_vector, real)",
      [](Arguments x) { return Value::vector(concatenated(x[0], x[1]), Kind::row_vector); });
  library.add("append_row",
              "matrix(matrix, matrix); matrix(matrix, row_vector); matrix(row_vector, matrix); "
              "matrix(row_vector, row_vector)",
              append_rows);
  library.add(
      "append_col",
      "matrix(matrix, matrix); matrix(matrix, vector); matrix(vector, matrix); matrix(vector, vector)",
      append_columns);
}

Value flattened(const Value& x, Kind kind) {
  return Value::vector({x.elements().begin(), x.elements().end()}, kind);
}

Value to_matrix(const Value& x, int rows, int cols, bool by_columns) {
  require_same_size("rows times columns", element_count({{rows, cols}}), "the count of elements", x.size());
  return tabulate(rows, cols, [&](int i, int j) { return x[by_columns ? i + j * rows : i * cols + j]; });
}

std::optional<Type> flat_array_type(std::span<const Type> arguments) {
  if (arguments.size() != 1 || arguments[0].is_scalar() || arguments[0].kind == Kind::tuple)
    return std::nullopt;
  return Type{arguments[0].kind == Kind::integer ? Kind::integer : Kind::real, 1};
}

void add_conversions(Library& library) {
  library.add("to_vector", "vector(matrix); vector(vector); vector(row_vector); vector(array[] real)",
              [](Arguments x) { return flattened(x[0], Kind::vector); });
  library.add("to_row_vector",
              "row_vector(matrix); row_vector(vector); row_vector(row_vector); row_vector(array[] real)",
              [](Arguments x) { return flattened(x[0], Kind::row_vector); });
  library.add(
      "to_array_1d", "array[] real(matrix), and likewise for any container", flat_array_type,
      [](Arguments x) { return flattened(x[0], x[0].kind() == Kind::integer ? Kind::integer : Kind::real); });
  library.add("to_array_2d", "array[,] real(matrix)", [](Arguments x) {
    const Value rows = transpose(x[0]);
    return Value(Kind::real, {x[0].rows(), x[0].cols()}, {rows.elements().begin(), rows.elements().end()});
  });
  library.add("to_matrix", "matrix(matrix); matrix(vector); matrix(row_vector)",
              [](Arguments x) { return to_matrix(x[0], x[0].rows(), x[0].cols(), true); });
  library.add("to_matrix", "matrix(array[,] real); matrix(array[] row_vector)",
              [](Arguments x) { return to_matrix(x[0], x[0].dims()[0], x[0].dims()[1], false); });
  library.add("to_matrix",
              "matrix(matrix, int, int); matrix(reals, int, int); matrix(matrix, int, int, int); "
              "matrix(reals, int, int, int)",
              [](Arguments x) {
                return to_matrix(x[0], integer(x, 1), integer(x, 2), x.size() == 3 || integer(x, 3) != 0);
              });
}

}  // namespace

void add_reshaping_functions(Library& library) {
  add_slices(library);
  add_joins(library);
  add_conversions(library);
}

}  // namespace warpfrog
