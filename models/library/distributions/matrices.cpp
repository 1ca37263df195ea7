// Distributions of correlation and covariance matrices. Each is written for the Cholesky factor.
#include "kernels/math/scalar.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view outcome = "the outcome";
constexpr Parameter shape{"the shape", domains::positive};

const Value& checked_factor(const Value& matrix, std::string_view name) {
  require_cholesky_factor(matrix, name);
  return matrix;
}

// Lewandowski, Kurowicka and Joe (2009): on a vine, the partial correlations of a column are symmetric betas
// of this shape.
Real vine_shape(Real eta, int size, int column) { return eta + Real::data(0.5 * (size - 2 - column)); }

// Returns the log density of the correlation matrix whose Cholesky factor is given.
Real lkj_log_density(const Value& factor, Real eta) {
  require_domain(shape, eta);
  const int size = factor.rows();
  std::vector<Real> terms;
  for (int j = 0; j + 1 < size; ++j) {
    terms.push_back(2 * (eta - 1) * log(factor(j + 1, j + 1)) -
                    size_as_real(size - 1 - j) * lbeta(0.5, vine_shape(eta, size, j)));
  }
  return sum(terms);
}

// The log Jacobian determinant from the rows of `factor` that start at `first` to their inner products, but
// for powers of 2. `own_products` is 1 if a row's product with itself is free too.
Real log_product_jacobian(const Value& factor, int first, int own_products) {
  std::vector<Real> terms;
  for (int i = first; i < factor.rows(); ++i) {
    terms.push_back(size_as_real(factor.rows() - 1 - i + own_products) * log(factor(i, i)));
  }
  return sum(terms);
}

Value draw_lkj_factor(Arguments x) {
  Variates random(x);
  const int size = size_argument(x[0]);
  require_domain(shape, x[1], Strictness::full);
  std::vector<Real> length_left(element_count({{size}}), 1);
  return tabulate(size, size, [&](int i, int j) -> Real {
    if (i <= j) return i == j ? length_left[i] : 0;
    const Real beta_shape = vine_shape(x[1].scalar(), size, j);
    const Real fisher_z = 0.5 * random.beta_logit(beta_shape, beta_shape);
    const Real element = length_left[i] * tanh(fisher_z);
    length_left[i] /= cosh(fisher_z);
    return element;
  });
}

// As in Stan, the scales are lognormal and the correlation is LKJ, with no Jacobian.
Value lkj_cov_log_density(Arguments x) {
  const Value factor = cholesky(x[0], outcome);
  const int size = factor.rows();
  const Value scales = tabulate(
      size, 1, [&](int i, int) { return sqrt(x[0](i, i)); }, Kind::vector);
  const Value correlation = tabulate(size, size, [&](int i, int j) { return factor(i, j) / scales[i]; });
  const std::vector<Value> arguments{scales, x[1], x[2]};
  return log_density(univariate("lognormal"), arguments) + lkj_log_density(correlation, x[3].scalar());
}

void add_lkj(Library& library) {
  library.add("lkj_corr_lpdf", "real(matrix, real)", [](Arguments x) {
    require_square(x[0], outcome);
    require_form(Constraint::Form::corr_matrix, x[0], outcome);
    return lkj_log_density(cholesky(x[0], outcome), x[1].scalar());
  });
  library.add("lkj_corr_cholesky_lpdf", "real(matrix, real)", [](Arguments x) {
    const Value& factor = checked_factor(x[0], outcome);
    return lkj_log_density(factor, x[1].scalar()) + log_product_jacobian(factor, 1, 0);
  });
  library.add("lkj_cov_lpdf", "real(matrix, vector, vector, real)", lkj_cov_log_density);
  library.add("lkj_corr_cholesky_rng", "matrix(int, real)", draw_lkj_factor);
  library.add("lkj_corr_rng", "matrix(int, real)", [](Arguments x) {
    const Value product = tcrossprod(draw_lkj_factor(x));
    return tabulate(product.rows(), product.cols(), [&](int i, int j) { return i == j ? 1 : product(i, j); });
  });
}

enum class Wishart { direct, inverse };

void require_degrees(Real nu, int size) {
  require_value(nu > size_as_real(size) - 1 && nu < positive_infinity, "the number of degrees of freedom", nu,
                "finite and greater than the size of the matrix less 1");
}

// Returns the log density of the matrix whose Cholesky factor is `factor`.
Real wishart_log_density(Wishart kind, const Value& factor, Real nu, const Value& scale) {
  require_same_size("the size of the outcome", factor.rows(), "that of the scale matrix", scale.rows());
  require_degrees(nu, scale.rows());
  const Real size = size_as_real(scale.rows());
  const Value& numerator = kind == Wishart::direct ? factor : scale;
  const Value& denominator = kind == Wishart::direct ? scale : factor;
  const Value ratio = solve_lower(denominator, numerator);
  return nu * (sum_log_diagonal(numerator) - sum_log_diagonal(denominator)) -
         (size + 1) * sum_log_diagonal(factor) - 0.5 * dot_self(ratio.elements()) -
         0.5 * math::log_two * nu * size - lmgamma(size, 0.5 * nu);
}

// Draws by Bartlett's decomposition. The inverse Wishart takes it from the last row up, so that it inverts to
// a lower triangle.
Value draw_wishart_factor(Wishart kind, Variates random, Real nu, const Value& scale) {
  const int size = scale.rows();
  require_degrees(nu, size);
  const Value bartlett = tabulate(size, size, [&](int i, int j) -> Real {
    if (i != j) return i > j ? random.normal() : 0;
    return sqrt(random.chi_square(nu - size_as_real(kind == Wishart::direct ? i : size - 1 - i)));
  });
  return lower_triangle(
      multiply(scale, kind == Wishart::direct ? bartlett : solve_lower(bartlett, identity_matrix(size))));
}

void add_wishart(Library& library, const std::string& name, Wishart kind) {
  static constexpr std::string_view scale = "the scale matrix";
  library.add(name + "_lpdf", "real(matrix, real, matrix)", [kind](Arguments x) {
    return wishart_log_density(kind, cholesky(x[0], outcome), x[1].scalar(), cholesky(x[2], scale));
  });
  library.add(name + "_cholesky_lpdf", "real(matrix, real, matrix)", [kind](Arguments x) {
    const Value& factor = checked_factor(x[0], outcome);
    return wishart_log_density(kind, factor, x[1].scalar(), checked_factor(x[2], scale)) +
           log_product_jacobian(factor, 0, 1) + size_as_real(factor.rows()) * math::log_two;
  });
  library.add(name + "_rng", "matrix(real, matrix)", [kind](Arguments x) {
    return tcrossprod(draw_wishart_factor(kind, Variates(x), x[0].scalar(), cholesky(x[1], scale)));
  });
  library.add(name + "_cholesky_rng", "matrix(real, matrix)", [kind](Arguments x) {
    return draw_wishart_factor(kind, Variates(x), x[0].scalar(), checked_factor(x[1], scale));
  });
}

}  // namespace

void add_matrix_distributions(Library& library) {
  add_lkj(library);
  add_wishart(library, "wishart", Wishart::direct);
  add_wishart(library, "inv_wishart", Wishart::inverse);
}

}  // namespace warpfrog
