#include "host/inference/adaptation/spectrum.hpp"

#include <Eigen/Eigenvalues>

#include "kernels/random/philox.hpp"

namespace warpfrog {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Solver = Eigen::SelfAdjointEigenSolver<MatrixXd>;

// Eigen is column-major, so each row of the input becomes a column.
Eigen::Map<const MatrixXd> as_columns(std::span<const double> rows, int width) {
  return {rows.data(), width, static_cast<Index>(rows.size()) / width};
}

Spectrum to_spectrum(const Eigen::VectorXd& variances, const MatrixXd& directions) {
  return {{variances.data(), variances.data() + variances.size()},
          {directions.data(), directions.data() + directions.size()}};
}

// Gram-Schmidt twice over, which stays orthogonal even where the columns are nearly dependent.
void orthonormalise(MatrixXd& basis) {
  for (Index k = 0; k < basis.cols(); ++k) {
    for (int pass = 0; pass < 2; ++pass) {
      for (Index j = 0; j < k; ++j) basis.col(k) -= basis.col(j).dot(basis.col(k)) * basis.col(j);
      basis.col(k).normalize();
    }
  }
}

// The leading principal components, by randomised subspace iteration.
MatrixXd leading_subspace(const MatrixXd& samples, int rank) {
  RandomStream random(0, 0, 0);
  MatrixXd basis(samples.rows(), rank);
  for (Index i = 0; i < basis.size(); ++i) basis(i) = random.uniform() - 0.5;
  for (int pass = 0; pass < 2; ++pass) {
    const MatrixXd scores = samples.transpose() * basis;
    // The small multiple of the old basis keeps its rank where the samples span too little.
    basis = samples * scores + 1e-6 * basis;
    orthonormalise(basis);
  }
  return basis;
}

// With the ridge, a direction that no draw explored has the same variance in x and g, and is left alone.
MatrixXd covariance(const MatrixXd& samples) {
  MatrixXd result = samples * samples.transpose();
  result /= static_cast<double>(samples.cols());
  result.diagonal().array() += 1e-9 + 1e-14 * result.trace();
  return result;
}

// With cov(g) = R R', the solution is R'^-1 (R' cov(x) R)^(1/2) R^-1.
Solver solve_fisher(const MatrixXd& x, const MatrixXd& g) {
  const Solver gradients(covariance(g));
  const Eigen::VectorXd roots = gradients.eigenvalues().cwiseSqrt();
  const MatrixXd root = gradients.eigenvectors() * roots.asDiagonal();
  const MatrixXd inverse_root = gradients.eigenvectors() * roots.cwiseInverse().asDiagonal();
  const MatrixXd half = covariance(x) * root;
  const Solver middle(MatrixXd(root.transpose() * half));
  MatrixXd factor = inverse_root * middle.eigenvectors();
  factor = factor * middle.eigenvalues().cwiseAbs().cwiseSqrt().cwiseSqrt().asDiagonal();
  return Solver(MatrixXd(factor * factor.transpose()));
}

}  // namespace

Spectrum symmetric_spectrum(std::span<const double> matrix, int size) {
  const Solver solver(MatrixXd(as_columns(matrix, size)));
  return to_spectrum(solver.eigenvalues(), solver.eigenvectors());
}

Spectrum covariance_spectrum(std::span<const double> x, int dimension) {
  const Solver solver(covariance(as_columns(x, dimension)));
  return to_spectrum(solver.eigenvalues(), solver.eigenvectors());
}

Spectrum fisher_spectrum(std::span<const double> x, std::span<const double> g, int dimension, int rank) {
  const auto draws = as_columns(x, dimension);
  const auto gradients = as_columns(g, dimension);
  if (rank == dimension) {
    const Solver solver = solve_fisher(draws, gradients);
    return to_spectrum(solver.eigenvalues(), solver.eigenvectors());
  }
  // Under a normal, x + g has variance v + 1/v - 2 along a direction of variance v. It vanishes where the
  // identity is right, so sampling noise there does not compete with the directions that matter.
  const MatrixXd basis = leading_subspace(draws + gradients, rank);
  const Solver solver = solve_fisher(basis.transpose() * draws, basis.transpose() * gradients);
  return to_spectrum(solver.eigenvalues(), basis * solver.eigenvectors());
}

}  // namespace warpfrog
