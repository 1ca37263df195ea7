// The multivariate normal and Student distributions, and the Gaussian processes that are built on them.
#include "kernels/math/scalar.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

constexpr Parameter outcome{"the outcome", domains::number};
constexpr Parameter location{"the location", domains::finite};
constexpr Parameter degrees{"the number of degrees of freedom", domains::positive};

// The covariance of a distribution, as a lower Cholesky factor of it or of its inverse.
struct Spread {
  Value factor;
  bool of_precision = false;
  std::optional<dense::SmoothCovariance> smooth = {};

  Real log_scale() const { return of_precision ? -sum_log_diagonal(factor) : sum_log_diagonal(factor); }

  Real squared_distance(const Value& residual) const {
    const Value whitened =
        of_precision ? multiply(transpose(residual), factor) : solve_lower(factor, residual);
    return dot_self(whitened.elements());
  }

  void require_size(int size) const {
    require_same_size("the size of the vector", size, "that of the matrix", factor.rows());
  }
};

using ToSpread = Spread (*)(const Value&);

Spread from_precision(const Value& matrix) { return {cholesky(matrix, "the precision matrix"), true}; }

Spread from_covariance(const Value& matrix) {
  const Value factor = cholesky(matrix, "the covariance matrix");
  return {factor, false, dense::smooth_covariance_of(as_dense(factor))};
}

// A factor that comes straight from `cholesky` has been checked already.
Spread from_factor(const Value& matrix) {
  Spread spread{matrix, false, dense::smooth_covariance_of(as_dense(matrix))};
  if (!spread.smooth) require_cholesky_factor(matrix, "the Cholesky factor");
  return spread;
}

Value plus(const Value& a, const Value& b) {
  return map(a, b, [](Real x, Real y) { return x + y; });
}
Value minus(const Value& a, const Value& b) {
  return map(a, b, [](Real x, Real y) { return x - y; });
}

Real normal_log_constant(const Spread& spread) {
  return -spread.log_scale() - size_as_real(spread.factor.rows()) * math::half_log_two_pi;
}

// The outcome less the location, for each row.
std::vector<Value> residuals_of(const Value& outcomes, const Value& locations, const Spread& spread) {
  const Vectors y(outcomes, outcome.name);
  const Vectors mu(locations, location.name);
  std::vector<Value> residuals(common_rows(y, mu));
  require_domain(outcome, outcomes);
  require_domain(location, locations);
  for (int i = 0; i < std::ssize(residuals); ++i) {
    spread.require_size(y.length());
    residuals[i] = minus(to_vector(y[i]), to_vector(mu[i]));
  }
  return residuals;
}

// The sum over rows of `term(squared distance)`.
template <class Term>
Real sum_over_distances(const std::vector<Value>& residuals, const Spread& spread, Term term) {
  std::vector<Real> terms;
  terms.reserve(residuals.size());
  for (const Value& residual : residuals) terms.push_back(term(spread.squared_distance(residual)));
  return sum(terms);
}

Real normal_log_density(const Value& y, const Value& mu, const Spread& spread) {
  const Real constant = normal_log_constant(spread);
  const std::vector<Value> residuals = residuals_of(y, mu, spread);
  const Real plain =
      sum_over_distances(residuals, spread, [&](Real distance) { return constant - 0.5 * distance; });
  const int size = spread.factor.rows(), series = static_cast<int>(residuals.size());
  // With many series, one Cholesky factor of the whole matrix is cheaper than the smooth shortcut.
  if (!spread.smooth || series == 0 || series > size / 8) return plain;
  const Value columns = tabulate(size, series, [&](int i, int j) { return residuals[j][i]; });
  return shortcut(plain, dense::smooth_normal(*spread.smooth, as_dense(columns)) -
                             size_as_real(columns.size()) * math::half_log_two_pi);
}

Real student_log_density(const Value& y, Real nu, const Value& mu, const Spread& spread) {
  require_domain(degrees, nu);
  const Real half_size = 0.5 * size_as_real(spread.factor.rows());
  const Real constant = log_rising(0.5 * nu, half_size) - half_size * log(math::pi * nu) - spread.log_scale();
  const Real power = 0.5 * nu + half_size;
  return sum_over_distances(residuals_of(y, mu, spread), spread,
                            [&](Real distance) { return constant - power * log1p(distance * inv(nu)); });
}

// Makes one draw for each location. The draws are Student's t if `nu` is given, and otherwise normal.
Value draw_vectors(Variates random, std::optional<Real> nu, const Value& locations, const Spread& spread) {
  const Vectors mu(locations, location.name);
  require_domain(location, locations, Strictness::full);
  if (nu) require_domain(degrees, *nu, Strictness::full);
  const int size = spread.factor.rows();
  std::vector<Real> draws;
  for (int i = 0; i < mu.count(); ++i) {
    spread.require_size(mu.length());
    const Real scale = nu ? sqrt(*nu / random.chi_square(*nu)) : 1;
    const Value z = tabulate(
        size, 1, [&](int, int) { return scale * random.normal(); }, Kind::vector);
    const Value point = plus(to_vector(mu[i]), multiply(spread.factor, z));
    draws.insert(draws.end(), point.elements().begin(), point.elements().end());
  }
  if (!mu.is_array()) return Value::vector(std::move(draws));
  return {Kind::vector, {mu.count(), size}, std::move(draws)};
}

// Row k of the outcome has the covariance divided by weight k.
Real gaussian_process_log_density(const Value& y, const Spread& spread, const Value& weights) {
  require_same_size("the number of weights", weights.size(), "the number of rows of the outcome", y.rows());
  spread.require_size(y.cols());
  require_domain(outcome, y);
  require_domain({"the weights", domains::positive}, weights);
  const Value series = transpose(y);
  const Real constant = normal_log_constant(spread);
  std::vector<Real> terms(y.rows());
  for (int k = 0; k < y.rows(); ++k) {
    const Real distance = spread.squared_distance(to_vector(column(series, k)));
    terms[k] = constant + 0.5 * (size_as_real(y.cols()) * log(weights[k]) - weights[k] * distance);
  }
  return sum(terms);
}

std::string draw_signatures(const std::string& before) {
  return "vector(" + before + "vector, matrix); vector(" + before + "row_vector, matrix); array[] vector(" +
         before + "array[] vector, matrix); array[] vector(" + before + "array[] row_vector, matrix)";
}

void add_normal_density(Library& library, const std::string& suffix, ToSpread spread) {
  library.add("multi_normal" + suffix + "_lpdf", "real(vectors, vectors, matrix)",
              [spread](Arguments x) { return normal_log_density(x[0], x[1], spread(x[2])); });
}

void add_family(Library& library, const std::string& suffix, ToSpread spread) {
  add_normal_density(library, suffix, spread);
  library.add("multi_normal" + suffix + "_rng", draw_signatures(""),
              [spread](Arguments x) { return draw_vectors(Variates(x), std::nullopt, x[0], spread(x[1])); });
  library.add("multi_student_t" + suffix + "_lpdf", "real(vectors, real, vectors, matrix)",
              [spread](Arguments x) { return student_log_density(x[0], x[1].scalar(), x[2], spread(x[3])); });
  library.add("multi_student_t" + suffix + "_rng", draw_signatures("real, "),
              [spread](Arguments x) { return draw_vectors(Variates(x), x[0].scalar(), x[1], spread(x[2])); });
  library.add("multi_gp" + suffix + "_lpdf", "real(matrix, matrix, vector)",
              [spread](Arguments x) { return gaussian_process_log_density(x[0], spread(x[1]), x[2]); });
}

// a m a' + noise, exactly symmetric.
Value propagate(const Value& a, const Value& m, const Value& noise) {
  const Value product = plus(multiply(multiply(a, m), transpose(a)), noise);
  return tabulate_symmetric(product.rows(), [&](int i, int j) { return product(i, j); });
}

Value observation_noise(const Value& noise) {
  if (noise.kind() == Kind::matrix) {
    require_symmetric(noise, "the observation covariance");
    return noise;
  }
  require_domain({"the observation variances", domains::finite_non_negative}, noise);
  return tabulate(noise.size(), noise.size(), [&](int i, int j) { return i == j ? noise[i] : 0; });
}

// The Kalman filter. The arguments are y, F, G, V, W, m0 and C0 of West and Harrison (1997).
Value dynamic_linear_model(Arguments x) {
  const Value& y = x[0];
  const Value design = transpose(x[1]);
  const Value& transition = x[2];
  const Value noise = observation_noise(x[3]);
  require_domain(outcome, y);
  require_same_size("the number of rows of the outcome", y.rows(), "the number of columns of F",
                    design.rows());
  require_square(transition, "the transition matrix");
  require_symmetric(x[4], "the system covariance");
  require_symmetric(x[6], "the initial covariance");
  Value mean = x[5];
  Value covariance = x[6];
  std::vector<Real> terms(y.cols());
  for (int t = 0; t < y.cols(); ++t) {
    mean = multiply(transition, mean);
    covariance = propagate(transition, covariance, x[4]);
    const Spread forecast{cholesky(propagate(design, covariance, noise), "the forecast covariance")};
    const Value error = solve_lower(forecast.factor, minus(to_vector(column(y, t)), multiply(design, mean)));
    const Value gain = solve_lower(forecast.factor, multiply(design, covariance));
    terms[t] = normal_log_constant(forecast) - 0.5 * dot_self(error.elements());
    mean = plus(mean, multiply(transpose(gain), error));
    covariance = minus(covariance, crossprod(gain));
  }
  return sum(terms);
}

}  // namespace

void add_multivariate_normals(Library& library) {
  add_family(library, "", from_covariance);
  add_family(library, "_cholesky", from_factor);
  add_normal_density(library, "_prec", from_precision);
  library.add("gaussian_dlm_obs_lpdf",
              "real(matrix, matrix, matrix, matrix, matrix, vector, matrix); "
              "real(matrix, matrix, matrix, vector, matrix, vector, matrix)",
              dynamic_linear_model);
}

}  // namespace warpfrog
