#include "models/library/known_matrices.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/SVD>

#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

Eigen::MatrixXd to_eigen(const Value& matrix) {
  Eigen::MatrixXd result(matrix.rows(), matrix.cols());
  for (int i = 0; i < matrix.size(); ++i) result(i) = matrix[i].value();
  return result;
}

Value from_eigen(const Eigen::MatrixXd& matrix, Kind kind = Kind::matrix) {
  return tabulate(
      static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols()),
      [&](int i, int j) { return Real::data(matrix(i, j)); }, kind);
}

}  // namespace

Value known_solve(const Value& a, const Value& b) {
  if (b.size() == 0) return b;
  return from_eigen(to_eigen(a).partialPivLu().solve(to_eigen(b)), b.kind());
}

std::vector<Real> known_pivots(const Value& matrix) {
  if (matrix.size() == 0) return {};
  const Eigen::PartialPivLU<Eigen::MatrixXd> factors(to_eigen(matrix));
  std::vector<Real> pivots = diagonal(from_eigen(factors.matrixLU()));
  pivots[0] *= static_cast<double>(factors.permutationP().determinant());
  return pivots;
}

Eigendecomposition known_eigendecomposition(const Value& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(symmetric));
  return {from_eigen(solver.eigenvectors()), from_eigen(solver.eigenvalues(), Kind::vector)};
}

Svd known_svd(const Value& matrix) {
  const Eigen::JacobiSVD<Eigen::MatrixXd> solver(to_eigen(matrix), Eigen::ComputeThinU | Eigen::ComputeThinV);
  return {from_eigen(solver.matrixU()), from_eigen(solver.singularValues(), Kind::vector),
          from_eigen(solver.matrixV())};
}

}  // namespace warpfrog
