// The library's linear algebra must give the same answers on each side of the sizes where blocks take over.
#include <gtest/gtest.h>

#include "models/library/linear_algebra.hpp"
#include "tests/solvers/checks.hpp"

namespace warpfrog {
namespace {

Value unknown_matrix(Real x, int rows, int cols, unsigned seed) {
  Reals elements = normal_data(rows * cols, seed);
  for (Real& element : elements) element = element * exp(0.1 * element * x);
  return make_matrix(Kind::matrix, rows, cols, std::move(elements));
}

Graph total_of(const std::function<Value(Real)>& matrix) {
  return trace(1, [&](Graph& graph, const Reals& x) {
    const Value result = matrix(x[0]);
    add_weighted(graph, {result.elements().begin(), result.elements().end()});
  });
}

TEST(Library, SolvesUndoProductsAtAnySize) {
  for (const int n : {4, 12, 20}) {
    SCOPED_TRACE(n);
    const auto b = [&](Real x) { return unknown_matrix(x, n, 6, 1); };
    const auto spd = [&](Real x) { return crossprod(unknown_matrix(x, 2 * n, n, 2)); };
    const auto by_cholesky = [&](Real x) { return solve_cholesky(cholesky(spd(x)), multiply(spd(x), b(x))); };
    const auto by_lu = [&](Real x) { return solve(spd(x), multiply(spd(x), b(x))); };
    expect_same(total_of(by_cholesky), total_of(b), {0.4}, 1e-10);
    expect_same(total_of(by_lu), total_of(b), {0.4}, 1e-10);
    expect_same(total_of([&](Real x) { return Value(log_determinant(spd(x))); }),
                total_of([&](Real x) { return Value(log_determinant_spd(spd(x))); }), {0.4}, 1e-10);
  }
}

TEST(Library, ALargeMatrixMustBePositiveDefinite) {
  const auto ones = tabulate(20, 20, [](int, int) { return 1; });
  EXPECT_THROW(cholesky(ones), DomainError);
}

}  // namespace
}  // namespace warpfrog
