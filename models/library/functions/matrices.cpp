// Products, quotients and decompositions of matrices.
#include <algorithm>

#include "models/library/checks.hpp"
#include "models/library/decompositions.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

Value add_diag(Arguments x) {
  const int size = std::min(x[0].rows(), x[0].cols());
  if (!x[1].is_scalar())
    require_same_size("the size of the vector", x[1].size(), "that of the diagonal", size);
  Value result = x[0];
  for (int i = 0; i < size; ++i)
    result.mutable_elements()[i + i * result.rows()] += x[1][x[1].is_scalar() ? 0 : i];
  return result;
}

Value diag_pre_multiply(Arguments x) {
  require_same_size("the size of the vector", x[0].size(), "the rows of the matrix", x[1].rows());
  return tabulate(x[1].rows(), x[1].cols(), [&](int i, int j) { return x[0][i] * x[1](i, j); });
}

Value diag_post_multiply(Arguments x) {
  require_same_size("the size of the vector", x[1].size(), "the columns of the matrix", x[0].cols());
  return tabulate(x[0].rows(), x[0].cols(), [&](int i, int j) { return x[0](i, j) * x[1][j]; });
}

// Mirrored elements are computed alike, so a symmetric matrix stays exactly so.
Value quad_form_diag(Arguments x) {
  require_square(x[0], "the matrix");
  const int size = x[0].rows();
  require_same_size("the size of the vector", x[1].size(), "that of the matrix", size);
  return tabulate(size, size,
                  [&](int i, int j) { return x[0](i, j) * (x[1][std::min(i, j)] * x[1][std::max(i, j)]); });
}

void add_diagonal_functions(Library& library) {
  library.add("diagonal", "vector(matrix)", [](Arguments x) { return Value::vector(diagonal(x[0])); });
  library.add("diag_matrix", "matrix(vector)", [](Arguments x) {
    return tabulate(x[0].size(), x[0].size(), [&](int i, int j) { return i == j ? x[0][i] : 0; });
  });
  library.add("add_diag", "matrix(matrix, real); matrix(matrix, vector); matrix(matrix, row_vector)",
              add_diag);
  library.add("diag_pre_multiply", "matrix(vector, matrix); matrix(row_vector, matrix)", diag_pre_multiply);
  library.add("diag_post_multiply", "matrix(matrix, vector); matrix(matrix, row_vector)", diag_post_multiply);
  library.add("quad_form_diag", "matrix(matrix, vector); matrix(matrix, row_vector)", quad_form_diag);
  library.add("trace", "real(matrix)", [](Arguments x) { return Value(sum(diagonal(x[0]))); });
  library.add("symmetrize_from_lower_tri", "matrix(matrix)", [](Arguments x) {
    require_square(x[0], "the matrix");
    return tabulate_symmetric(x[0].rows(), x[0]);
  });
}

// b' * a * b.
Value quad_form(const Value& a, const Value& b) {
  require_square(a, "the first matrix");
  return multiply(transpose(b), multiply(a, b));
}

Value quad_form_sym(Arguments x) {
  require_symmetric(x[0], "the first matrix");
  const Value result = quad_form(x[0], x[1]);
  return result.is_scalar() ? result : tabulate_symmetric(result.rows(), result);
}

// The trace of a * b.
Value trace_dot(const Value& a, const Value& b) {
  const Value transposed = transpose(a);
  require_same_dims(transposed, b);
  return dot(transposed.elements(), b.elements());
}

void add_products(Library& library) {
  constexpr const char* quadratic = "real(matrix, vector); matrix(matrix, matrix)";
  library.add("crossprod", "matrix(matrix)", [](Arguments x) { return crossprod(x[0]); });
  library.add("tcrossprod", "matrix(matrix)", [](Arguments x) { return tcrossprod(x[0]); });
  library.add("multiply_lower_tri_self_transpose", "matrix(matrix)",
              [](Arguments x) { return tcrossprod(lower_triangle(x[0])); });
  library.add("quad_form", quadratic, [](Arguments x) { return quad_form(x[0], x[1]); });
  library.add("quad_form_sym", quadratic, quad_form_sym);
  library.add("trace_dot", "real(matrix, matrix)", [](Arguments x) { return trace_dot(x[0], x[1]); });
  library.add("trace_quad_form", "real(matrix, vector); real(matrix, matrix)",
              [](Arguments x) { return trace_dot(transpose(x[1]), multiply(x[0], x[1])); });
  library.add("trace_gen_quad_form", "real(matrix, matrix, matrix)",
              [](Arguments x) { return trace_dot(x[0], quad_form(x[1], x[2])); });
}

void add_quotients(Library& library) {
  constexpr const char* left = "vector(matrix, vector); matrix(matrix, matrix)";
  constexpr const char* right = "row_vector(row_vector, matrix); matrix(matrix, matrix)";
  library.add("mdivide_left_tri_low", left, [](Arguments x) { return solve_lower(x[0], x[1]); });
  library.add("mdivide_left_spd", left, [](Arguments x) { return solve_cholesky(cholesky(x[0]), x[1]); });
  library.add("mdivide_right_tri_low", right,
              [](Arguments x) { return transpose(solve_lower_transposed(x[1], transpose(x[0]))); });
  library.add("mdivide_right_spd", right,
              [](Arguments x) { return transpose(solve_cholesky(cholesky(x[1]), transpose(x[0]))); });
  library.add("inverse", "matrix(matrix)",
              [](Arguments x) { return solve(x[0], identity_matrix(x[0].rows())); });
  library.add("inverse_spd", "matrix(matrix)", [](Arguments x) { return cholesky_inverse(cholesky(x[0])); });
  library.add("chol2inv", "matrix(matrix)", [](Arguments x) {
    require_lower_triangular(x[0], "the factor");
    return cholesky_inverse(x[0]);
  });
  library.add("generalized_inverse", "matrix(matrix)", [](Arguments x) { return generalized_inverse(x[0]); });
  library.add("determinant", "real(matrix)", [](Arguments x) { return Value(determinant(x[0])); });
  library.add("log_determinant", "real(matrix)", [](Arguments x) { return Value(log_determinant(x[0])); });
  library.add("log_determinant_spd", "real(matrix)",
              [](Arguments x) { return Value(log_determinant_spd(x[0])); });
}

std::vector<Value> full_qr(const Value& x) {
  const Qr factors = qr(x, x.rows());
  return {factors.q, factors.r};
}

std::vector<Value> thin_qr(const Value& x) {
  const Qr factors = qr(x, std::min(x.rows(), x.cols()));
  return {factors.q, factors.r};
}

std::vector<Value> eigenpairs(const Value& x) {
  const Eigendecomposition factors = eigendecompose_symmetric(x);
  return {factors.vectors, factors.values};
}

std::vector<Value> singular_triplets(const Value& x) {
  const Svd factors = svd(x);
  return {factors.u, factors.values, factors.v};
}

struct Factor {
  const char* name;
  const char* type;
};

// Adds a function that returns all the factors as a tuple, and a function for each single factor.
void add_decomposition(Library& library, std::string name, std::vector<Value> (*decompose)(const Value&),
                       std::initializer_list<Factor> factors) {
  std::string members;
  int position = 0;
  for (const Factor& factor : factors) {
    library.add(factor.name, std::string(factor.type) + "(matrix)",
                [decompose, position](Arguments x) { return decompose(x[0])[position]; });
    members += std::string(position++ > 0 ? ", " : "") + factor.type;
  }
  library.add(std::move(name), "tuple(" + members + ")(matrix)",
              [decompose](Arguments x) { return Value::tuple(decompose(x[0])); });
}

}  // namespace

void add_matrix_functions(Library& library) {
  add_diagonal_functions(library);
  add_products(library);
  add_quotients(library);
  library.add("cholesky_decompose", "matrix(matrix)", [](Arguments x) { return cholesky(x[0]); });
  add_decomposition(library, "qr", full_qr, {{"qr_Q", "matrix"}, {"qr_R", "matrix"}});
  add_decomposition(library, "qr_thin", thin_qr, {{"qr_thin_Q", "matrix"}, {"qr_thin_R", "matrix"}});
  add_decomposition(library, "eigendecompose_sym", eigenpairs,
                    {{"eigenvectors_sym", "matrix"}, {"eigenvalues_sym", "vector"}});
  add_decomposition(library, "svd", singular_triplets,
                    {{"svd_U", "matrix"}, {"singular_values", "vector"}, {"svd_V", "matrix"}});
}

}  // namespace warpfrog
