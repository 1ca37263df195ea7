#include "models/graph/blocks/matrices.hpp"

#include <algorithm>

#include "kernels/solvers/cholesky.hpp"
#include "kernels/solvers/eigen.hpp"
#include "kernels/solvers/lu.hpp"
#include "kernels/solvers/products.hpp"
#include "kernels/solvers/smooth_normal.hpp"
#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::dense {
namespace {

using solvers::packed;

constexpr const char* cholesky_routine = "solvers::Cholesky";
// The typical numerical rank of a smooth covariance whose function has a few turns.
constexpr double usual_smooth_rank = 40;

template <class Routine>
std::vector<Real> apply_routine(Block block, std::span<const Real> first, std::span<const Real> second = {}) {
  block.forward = [](const Block& self, Block::Numbers x) {
    Routine::template forward<double>(Solo{}, self.sizes.data(), x.arguments, x.results, x.scratch);
  };
  block.backward = [](const Block& self, Block::Numbers x) {
    Routine::template backward<double>(Solo{}, self.sizes.data(), x.arguments, x.results, x.scratch,
                                       x.result_adjoints, x.argument_adjoints);
  };
  std::vector<Real> arguments(first.begin(), first.end());
  arguments.insert(arguments.end(), second.begin(), second.end());
  return apply_block(std::move(block), arguments);
}

int count_elements(int rows, int columns) {
  if (1.0 * rows * columns > Graph::max_operands)
    throw UserError("the model is too large: a matrix has too many elements");
  return rows * columns;
}

double cube(double x) { return x * x * x; }

std::vector<Real> pack(Matrix matrix) {
  std::vector<Real> triangle;
  for (int i = 0; i < matrix.rows; ++i) {
    for (int j = 0; j <= i; ++j) triangle.push_back(matrix(i, j));
  }
  return triangle;
}

std::vector<Real> unpack(std::span<const Real> triangle, int size, bool mirrored) {
  std::vector<Real> matrix(count_elements(size, size));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      matrix[i + j * size] = triangle[packed(i, j)];
      if (mirrored) matrix[j + i * size] = triangle[packed(i, j)];
    }
  }
  return matrix;
}

std::vector<Real> terms_of(const SmoothCovariance& covariance) {
  std::vector<Real> terms{covariance.variance, covariance.rate};
  for (const double point : covariance.points) terms.push_back(Real::data(point));
  terms.insert(terms.end(), covariance.noise.begin(), covariance.noise.end());
  return terms;
}

// Whether row(k) * column(k) is a literal zero for every k.
template <class Row, class Column>
bool always_zero(int count, Row row, Column column) {
  for (int k = 0; k < count; ++k) {
    if (!row(k).is_literal(0) && !column(k).is_literal(0)) return false;
  }
  return true;
}

template <bool Transposed>
std::vector<Real> solve_triangular(Matrix lower, Matrix b) {
  const int size = b.rows;
  std::vector<Real> x = apply_routine<solvers::TriangularSolve<Transposed>>(
      {.routine = Transposed ? "solvers::TriangularSolve<true>" : "solvers::TriangularSolve<false>",
       .header = "kernels/solvers/triangular.hpp",
       .sizes = {size, b.columns},
       .results = count_elements(size, b.columns),
       .scratch = size,
       .work = 1.5 * size * size * b.columns},
      pack(lower), b.elements);
  for (int j = 0; j < b.columns; ++j) {
    for (int solved = 0; solved < size; ++solved) {
      const int i = Transposed ? size - 1 - solved : solved;
      if (!b(i, j).is_literal(0)) break;
      x[i + j * size] = 0;
    }
  }
  return x;
}

}  // namespace

std::vector<Real> multiply(Matrix a, Matrix b) {
  std::vector<Real> product = apply_routine<solvers::Product>({.routine = "solvers::Product",
                                                               .header = "kernels/solvers/products.hpp",
                                                               .sizes = {a.rows, a.columns, b.columns},
                                                               .results = count_elements(a.rows, b.columns),
                                                               .work = 3.0 * a.rows * a.columns * b.columns},
                                                              a.elements, b.elements);
  for (int j = 0; j < b.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      if (always_zero(
              a.columns, [&](int k) { return a(i, k); }, [&](int k) { return b(k, j); }))
        product[i + j * a.rows] = 0;
    }
  }
  return product;
}

std::vector<Real> cross_product(Matrix a) {
  std::vector<Real> triangle =
      apply_routine<solvers::CrossProduct>({.routine = "solvers::CrossProduct",
                                            .header = "kernels/solvers/products.hpp",
                                            .sizes = {a.rows, a.columns},
                                            .results = count_elements(a.columns, a.columns + 1) / 2,
                                            .work = 1.5 * a.rows * a.columns * a.columns},
                                           a.elements);
  for (int i = 0; i < a.columns; ++i) {
    for (int j = 0; j <= i; ++j) {
      if (always_zero(
              a.rows, [&](int k) { return a(k, i); }, [&](int k) { return a(k, j); }))
        triangle[packed(i, j)] = 0;
    }
  }
  return unpack(triangle, a.columns, true);
}

std::vector<Real> cholesky(Matrix symmetric) {
  const int size = symmetric.rows;
  return unpack(apply_routine<solvers::Cholesky>({.routine = cholesky_routine,
                                                  .header = "kernels/solvers/cholesky.hpp",
                                                  .sizes = {size},
                                                  .results = packed(size, 0),
                                                  .scratch = size,
                                                  .work = cube(size) / 2},
                                                 pack(symmetric)),
                size, false);
}

std::vector<Real> solve_lower(Matrix lower, Matrix b) { return solve_triangular<false>(lower, b); }

std::vector<Real> solve_lower_transposed(Matrix lower, Matrix b) { return solve_triangular<true>(lower, b); }

std::optional<SmoothCovariance> smooth_covariance_of(Matrix factor) {
  const int size = factor.rows;
  if (size == 0 || size != factor.columns || factor(0, 0).is_known()) return {};
  const Graph& graph = *Graph::current();
  const NodeId first = factor(0, 0).id(), id = first - 1;
  if (id < 0 || graph.node(id).primitive != &operations::block ||
      graph.block(id).routine != cholesky_routine || graph.block(id).sizes[0] != size)
    return {};
  for (int j = 0; j < size; ++j) {
    for (int i = 0; i < size; ++i) {
      if (!identical(factor(i, j), i < j ? Real(0) : Real::node(first + packed(i, j)))) return {};
    }
  }
  // The operands are copied, since adding nodes may move them.
  return recognise_smooth(std::vector(graph.operands(id).begin(), graph.operands(id).end()), size);
}

Real is_positive_definite(const SmoothCovariance& covariance) {
  const int size = static_cast<int>(covariance.points.size());
  return apply_routine<solvers::SmoothDefiniteness>({.routine = "solvers::SmoothDefiniteness",
                                                     .header = "kernels/solvers/smooth_normal.hpp",
                                                     .sizes = {size},
                                                     .results = 1,
                                                     .scratch = solvers::SmoothDefiniteness::scratch(size),
                                                     .work = 10.0 * size},
                                                    terms_of(covariance))[0];
}

Real smooth_normal(const SmoothCovariance& covariance, Matrix residuals) {
  using Routine = solvers::SmoothNormal<true>;
  const int size = residuals.rows, series = residuals.columns;
  count_elements(size + series, size + series);
  const double most_work = cube(size + series) / 2;
  const double usual_work = size * usual_smooth_rank * (2 * usual_smooth_rank + 20 + 3 * series);
  return apply_routine<Routine>({.routine = "solvers::SmoothNormal<true>",
                                 .value_routine = "solvers::SmoothNormal<false>",
                                 .header = "kernels/solvers/smooth_normal.hpp",
                                 .sizes = {size, series},
                                 .results = 1,
                                 .scratch = Routine::scratch(size, series),
                                 .work = std::min(usual_work, most_work),
                                 .most_work = most_work},
                                terms_of(covariance), residuals.elements)[0];
}

Eigenpairs eigendecompose(Matrix symmetric) {
  const int size = symmetric.rows;
  const std::vector<Real> results =
      apply_routine<solvers::SymmetricEigen>({.routine = "solvers::SymmetricEigen",
                                              .header = "kernels/solvers/eigen.hpp",
                                              .sizes = {size},
                                              .results = count_elements(size, size + 1),
                                              .scratch = 2 * size * (size + 1),
                                              .work = 9 * cube(size)},
                                             pack(symmetric));
  return {{results.begin(), results.begin() + size}, {results.begin() + size, results.end()}};
}

std::vector<Real> solve(Matrix a, Matrix b) {
  return apply_routine<solvers::Solve>({.routine = "solvers::Solve",
                                        .header = "kernels/solvers/lu.hpp",
                                        .sizes = {a.rows, b.columns},
                                        .results = count_elements(a.rows, b.columns),
                                        .scratch = count_elements(a.rows, a.rows + 1),
                                        .work = cube(a.rows) / 3 + 3.0 * a.rows * a.rows * b.columns},
                                       a.elements, b.elements);
}

Real log_determinant(Matrix a) {
  return apply_routine<solvers::LogDeterminant>({.routine = "solvers::LogDeterminant",
                                                 .header = "kernels/solvers/lu.hpp",
                                                 .sizes = {a.rows},
                                                 .results = 1,
                                                 .scratch = count_elements(a.rows, a.rows + 1),
                                                 .work = 4 * cube(a.rows) / 3},
                                                a.elements)[0];
}

double count_products(Matrix a, Matrix b) {
  double total = 0;
  for (int k = 0; k < a.columns; ++k) {
    double left = 0, right = 0;
    for (int i = 0; i < a.rows; ++i) left += a(i, k).is_literal(0) ? 0 : 1;
    for (int j = 0; j < b.columns; ++j) right += b(k, j).is_literal(0) ? 0 : 1;
    total += left * right;
  }
  return total;
}

}  // namespace warpfrog::dense
