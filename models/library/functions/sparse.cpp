// Matrices in compressed sparse rows: the values w, their columns v, and where each row starts, u.
#include "models/library/checks.hpp"
#include "models/library/functions/functions.hpp"

namespace warpfrog {
namespace {

struct SparseRow {
  std::span<const Real> values;
  // The columns count from 0.
  std::vector<int> columns;
};

// The arguments are (rows, cols, w, v, u).
std::vector<SparseRow> sparse_rows(Arguments x) {
  const int rows = size_argument(x[0]);
  const int cols = size_argument(x[1]);
  const Value& w = x[2];
  const Value& v = x[3];
  const Value& u = x[4];
  require_same_size("the count of values", w.size(), "that of their columns", v.size());
  require_same_size("the count of row starts", u.size(), "the rows plus one", rows + 1);
  const auto start = [&](int row) { return static_cast<int>(u[row].value()); };
  require_same_size("the last row start", start(rows), "the count of values plus one", w.size() + 1);
  std::vector<SparseRow> result(rows);
  for (int i = 0; i < rows; ++i) {
    require_range(start(i), 0, w.size());
    require_range(start(i + 1), 0, w.size());
    const int count = start(i + 1) - start(i);
    require_range(start(i), count, w.size());
    result[i].values = w.elements().subspan(start(i) - 1, count);
    for (const Real index : v.elements().subspan(start(i) - 1, count)) {
      const int column = static_cast<int>(index.value());
      require_range(column, 1, cols);
      result[i].columns.push_back(column - 1);
    }
  }
  return result;
}

Value times_vector(Arguments x) {
  require_same_size("the columns of the matrix", x[1].known_integer(), "the size of the vector", x[5].size());
  std::vector<Real> result;
  for (const SparseRow& row : sparse_rows(x)) {
    std::vector<Real> gathered;
    for (const int column : row.columns) gathered.push_back(x[5][column]);
    result.push_back(dot(row.values, gathered));
  }
  return Value::vector(std::move(result));
}

Value to_dense(Arguments x) {
  const std::vector<SparseRow> rows = sparse_rows(x);
  Value result = Value::filled(Kind::matrix, {x[0].known_integer(), x[1].known_integer()}, 0);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = 0; k < rows[i].columns.size(); ++k) {
      result.mutable_elements()[i + rows[i].columns[k] * rows.size()] += rows[i].values[k];
    }
  }
  return result;
}

// An unknown element counts as nonzero.
Value extract(Arguments x) {
  const Value& matrix = x[0];
  std::vector<Real> w;
  std::vector<Real> v;
  std::vector<Real> u{Real::data(1)};
  for (int i = 0; i < matrix.rows(); ++i) {
    for (int j = 0; j < matrix.cols(); ++j) {
      const Real element = matrix(i, j);
      if (element.is_known() && element.value() == 0) continue;
      w.push_back(element);
      v.push_back(Real::data(j + 1));
    }
    u.push_back(Real::data(static_cast<double>(w.size() + 1)));
  }
  return Value::tuple({Value::vector(std::move(w)), Value::vector(std::move(v), Kind::integer),
                       Value::vector(std::move(u), Kind::integer)});
}

}  // namespace

void add_sparse_functions(Library& library) {
  library.add("csr_matrix_times_vector", "vector(int, int, vector, array[] int, array[] int, vector)",
              times_vector);
  library.add("csr_to_dense_matrix", "matrix(int, int, vector, array[] int, array[] int)", to_dense);
  library.add("csr_extract", "tuple(vector, array[] int, array[] int)(matrix)", extract);
  library.add("csr_extract_w", "vector(matrix)", [](Arguments x) { return Value(extract(x).members()[0]); });
  library.add("csr_extract_v", "array[] int(matrix)",
              [](Arguments x) { return Value(extract(x).members()[1]); });
  library.add("csr_extract_u", "array[] int(matrix)",
              [](Arguments x) { return Value(extract(x).members()[2]); });
}

}  // namespace warpfrog
