#include "models/library/constraints.hpp"

#include <cmath>
#include <random>

#include "models/library/linear_algebra.hpp"
#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

using Form = Constraint::Form;

struct Declaration {
  Constraint constraint;
  Kind kind;
  std::vector<int> dims;
  // Which elements are the coordinates that the density is over.
  std::function<bool(int row, int col)> counts = [](int, int) { return true; };

  int free_size() const { return unconstrained_size(constraint.form, kind, dims); }

  Value at(const Numbers& free, double* log_jacobian = nullptr) const {
    std::vector<Real> terms;
    Value value = constrain(constraint, kind, dims, as_data(free), terms);
    if (log_jacobian != nullptr) *log_jacobian = sum(terms).value();
    return value;
  }

  Numbers coordinates(const Numbers& free) const {
    const Value value = at(free);
    Numbers result;
    for (int i = 0; i < value.size(); ++i) {
      if (counts(i % value.rows(), i / value.rows() % value.cols())) result.push_back(value[i].value());
    }
    return result;
  }
};

std::vector<Declaration> declarations() {
  const auto below = [](int i, int j) { return i > j; };
  const auto on_or_below = [](int i, int j) { return i >= j; };
  const auto first_three_rows = [](int i, int) { return i < 3; };
  return {
      {{.lower = real(-1)}, Kind::real, {}},
      {{.upper = vector({1, 2})}, Kind::vector, {3, 2}},
      {{.lower = vector({-INFINITY, 1, -INFINITY, -2}), .upper = vector({INFINITY, INFINITY, 3, 5})},
       Kind::vector,
       {4}},
      {{.offset = real(3), .multiplier = row_vector({2, 0.1})}, Kind::row_vector, {2}},
      {{Form::ordered}, Kind::vector, {2, 4}},
      {{Form::positive_ordered}, Kind::vector, {4}},
      {{Form::simplex}, Kind::vector, {2, 4}, first_three_rows},
      {{Form::column_stochastic_matrix}, Kind::matrix, {4, 2}, first_three_rows},
      {{Form::row_stochastic_matrix}, Kind::matrix, {2, 4}, [](int, int j) { return j < 3; }},
      {{Form::cholesky_factor_corr}, Kind::matrix, {4, 4}, below},
      {{Form::corr_matrix}, Kind::matrix, {2, 4, 4}, below},
      {{Form::cholesky_factor_cov}, Kind::matrix, {4, 3}, on_or_below},
      {{Form::cov_matrix}, Kind::matrix, {3, 3}, on_or_below},
  };
}

Numbers random_point(int size) {
  std::mt19937 random(size);
  std::uniform_real_distribution<double> uniform(-1.5, 1.5);
  Numbers point(size);
  for (double& x : point) x = uniform(random);
  return point;
}

TEST(Constraints, UnconstrainUndoesConstrain) {
  std::vector<Declaration> all = declarations();
  all.push_back({{Form::sum_to_zero_vector}, Kind::vector, {2, 5}});
  all.push_back({{Form::sum_to_zero_matrix}, Kind::matrix, {3, 4}});
  for (const Declaration& declaration : all) {
    const Numbers free = random_point(declaration.free_size());
    const Value value = declaration.at(free);
    EXPECT_NO_THROW(require_constraint(declaration.constraint, value, "x"));
    EXPECT_TRUE(near(vector(unconstrain(declaration.constraint, value)), vector(free), 1e-9));
  }
}

TEST(Constraints, JacobiansMatchFiniteDifferences) {
  constexpr double step = 1e-5;
  for (const Declaration& declaration : declarations()) {
    const Numbers free = random_point(declaration.free_size());
    const Value jacobian = tabulate(declaration.free_size(), declaration.free_size(), [&](int i, int j) {
      Numbers above = free;
      Numbers below = free;
      above[j] += step;
      below[j] -= step;
      return (declaration.coordinates(above).at(i) - declaration.coordinates(below).at(i)) / (2 * step);
    });
    double log_jacobian = 0;
    declaration.at(free, &log_jacobian);
    EXPECT_NEAR(log_jacobian, log_determinant(jacobian).value(), 1e-7)
        << static_cast<int>(declaration.constraint.form);
  }
}

TEST(Constraints, JacobiansAndTheirGradientsStayFiniteFarOut) {
  for (const Declaration& declaration : declarations()) {
    Numbers free = random_point(declaration.free_size());
    for (double& x : free) x = std::copysign(800, x);
    const auto log_jacobian = [&](std::span<const Real> x) {
      std::vector<Real> terms;
      constrain(declaration.constraint, declaration.kind, declaration.dims, x, terms);
      return sum(terms);
    };
    const Evaluation result = differentiate(log_jacobian, free);
    EXPECT_TRUE(std::isfinite(result.total));
    for (const double slope : result.gradient) EXPECT_TRUE(std::isfinite(slope));
  }
}

TEST(Constraints, BoundsThatAreNotKnownMayBeInfinite) {
  const Value lower = vector({-INFINITY, 1, -INFINITY, -2});
  const Value upper = vector({INFINITY, INFINITY, 3, 6});
  EXPECT_TRUE(near(call_traced("lower_upper_bound_constrain", {vector({7, 0, 0, 0}), lower, upper}),
                   vector({7, 2, 2, 2})));
  EXPECT_REFUSED(call_traced("lower_upper_bound_constrain", {real(0), real(2), real(1)}), "rejected");
}

TEST(Constraints, AUnitVectorIsTheDirectionOfANormalOne) {
  double log_jacobian = 0;
  EXPECT_TRUE(near(Declaration{{Form::unit_vector}, Kind::vector, {2}}.at({3, -4}, &log_jacobian),
                   vector({0.6, -0.8})));
  EXPECT_EQ(log_jacobian, -12.5);
}

TEST(Constraints, FreeNumbersMeanWhatTheyDoInStan) {
  const double a = 1 / std::sqrt(2.0);
  const double b = 2 / std::sqrt(6.0);
  const Value contrasts = vector({a + b, b - a, -2 * b});
  EXPECT_TRUE(near(call("sum_to_zero_constrain", {vector({1, 2})}), contrasts));
  EXPECT_TRUE(near(call("simplex_constrain", {vector({1, 2})}), call("softmax", {contrasts})));
  EXPECT_TRUE(near(call("sum_to_zero_constrain", {matrix({{1, -2, 3}, {0.5, 4, -1}})}),
                   matrix({{0.869455802665, -3.21825743761, 2.19067069768, 0.15813093726},
                           {-0.808955938343, 2.90236892706, -0.707106781187, -1.38630620753},
                           {-0.0604998643223, 0.315888510544, -1.48356391649, 1.22817527027}}),
                   1e-10));
  EXPECT_TRUE(near(call("cholesky_factor_cov_constrain", {vector({0, 2, 0, 3, 4}), integer(3), integer(2)}),
                   matrix({{1, 0}, {2, 1}, {3, 4}})));
  // The third number belongs to element [3, 2] of a factor, but to [4, 1] of a whole matrix.
  const std::vector<Value> third = {vector({0, 0, 1, 0, 0, 0}), integer(4)};
  EXPECT_DOUBLE_EQ(call("cholesky_factor_corr_constrain", third)(2, 1).value(), std::tanh(1.0));
  EXPECT_DOUBLE_EQ(call("corr_matrix_constrain", third)(3, 0).value(), std::tanh(1.0));
}

TEST(Constraints, TheSmallestSizesHaveNoFreeNumbers) {
  EXPECT_TRUE(near(Declaration{{Form::simplex}, Kind::vector, {1}}.at({}), vector({1})));
  EXPECT_TRUE(near(Declaration{{Form::corr_matrix}, Kind::matrix, {1, 1}}.at({}), matrix({{1}})));
  EXPECT_TRUE(near(Declaration{{Form::sum_to_zero_matrix}, Kind::matrix, {1, 2}}.at({}), matrix({{0, 0}})));
  EXPECT_REFUSED(unconstrained_size(Form::simplex, Kind::vector, {{0}}), "must not be empty");
}

TEST(Constraints, ErrorsNameTheElementAndItsValue) {
  const Value matrices = array_of({matrix({{1, 2}, {3, 4}}), matrix({{1, -2.75}, {3, 4}})});
  EXPECT_REFUSED(require_constraint({.lower = real(0)}, matrices, "m"),
                 "m[2, 1, 2] is -2.75, but must be at least 0");
  EXPECT_REFUSED(require_constraint({.upper = real(0)}, real(NAN), "x"), "x is nan");
  EXPECT_REFUSED(require_constraint({.lower = vector({0})}, vector({1, 2}), "x"), "has sizes [1]");
  EXPECT_REFUSED(require_constraint({Form::simplex}, array_of({vector({0.5, 0.25})}), "p"),
                 "the sum of p[1] is 0.75");
  EXPECT_REFUSED(require_constraint({Form::simplex}, vector({1.5, -0.5}), "p"), "p[2] is -0.5");
  EXPECT_REFUSED(require_constraint({Form::ordered}, vector({1, 1}), "c"), "c[2] is 1, but must be greater");
  EXPECT_REFUSED(require_constraint({Form::corr_matrix}, matrix({{1, 2}, {2, 1}}), "R"),
                 "R must be positive definite");
  EXPECT_REFUSED(require_constraint({Form::cholesky_factor_cov}, matrix({{1, 2}, {0, 1}}), "L"),
                 "L[1, 2] is 2");
}

TEST(Constraints, OnlyTheJacobianFunctionAddsTerms) {
  std::vector<Real> terms;
  call("lower_bound_constrain", {real(2), real(0)}, &terms);
  EXPECT_TRUE(terms.empty());
  call("lower_bound_jacobian", {real(2), real(0)}, &terms);
  EXPECT_EQ(sum(terms).value(), 2);
}

}  // namespace
}  // namespace warpfrog::test
