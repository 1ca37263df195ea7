// The language's side of the solvers: which argument goes where.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

const std::vector<Numbers> points = {{0.3, 0.7}, {1.4, -0.6}, {37.5, 1.1}, {900.1, 4.2}};

TEST(Solvers, EveryNameOfAnOdeSolvesIt) {
  const std::string functions =
      "vector f(real t, vector y, real rate, int n) { return -n * rate * y; }"
      "real[] g(real t, real[] y, real[] p, real[] x, int[] n) { return {-n[1] * p[1] * y[1]}; }";
  for (const std::string call :
       {"ode_rk45(f, [a]', 0, {1, 2}, b, 2)", "ode_ckrk(f, [a]', 0, {1, 2}, b, 2)",
        "ode_adams(f, [a]', 0, {1, 2}, b, 2)", "ode_bdf_tol(f, [a]', 0, {1, 2}, 1e-9, 1e-9, 100000, b, 2)",
        "ode_adjoint_tol_ctl(f, [a]', 0, {1, 2}, 1e-9, [1e-9]', 1, [1]', 1, 1, 100000, 1, 1, 1, 1, b, 2)",
        "integrate_ode_bdf(g, {a}, 0, {1, 2}, {b}, {0.0}, {2})",
        "integrate_ode_rk45(g, {a}, 0, {1, 2}, {b}, {0.0}, {2}, 1e-9, 1e-9, 1e5)"}) {
    const Model model = of_two("target += " + call + "[2, 1];", functions);
    EXPECT_NEAR(density(model, {3, 0.25}), 3 * std::exp(-1), 1e-5) << call;
    EXPECT_NEAR(model.interpret_log_density(Numbers{3, 0.25}), 3 * std::exp(-1), 1e-5) << call;
  }
}

TEST(Solvers, IntegralsAndRoots) {
  const std::string functions =
      "real f(real x, real xc, array[] real p, array[] real r, array[] int n) { return x > 9 ? 0 : p[1] * x "
      "^ n[1]; }vector g(vector x, real c) { return square(x) - c; }vector h(vector x, vector c, array[] "
      "real r, array[] int n) { return square(x) - c; }";
  for (const std::string call :
       {"integrate_1d(f, 0, a, {b / 4}, {0.0}, {1})", "integrate_1d(f, 0, a, {b / 4}, {0.0}, {1}, 1e-9)",
        "solve_newton(g, [1]', b)[1]", "solve_powell_tol(g, [1]', 1e-9, 1e-9, 100, b)[1]",
        "algebra_solver(h, [1]', [b]', {0.0}, {0}, 1e-9, 1e-9, 100)[1]"}) {
    const Model model = of_two("target += " + call + ";", functions);
    EXPECT_NEAR(density(model, {2, 4}), 2, 1e-6) << call;
    EXPECT_NEAR(model.interpret_log_density(Numbers{2, 4}), 2, 1e-6) << call;
  }
}

TEST(WhileLoops, RunAsLongAsTheParametersSay) {
  expect_faithful_density(
      of_two("real rest = a; int n = 0; while (rest > 1) { rest /= 2; n += 1; target += b / n; }"
             "b ~ normal(rest + n, 1);"),
      points);
}

TEST(WhileLoops, BreakContinueAndReturn) {
  expect_faithful_density(of_two("if (b > 0) target += f(a, b);",
                                 "real f(real a, real b) { row_vector[2] v = [a, 0]; int n = 0;"
                                 "while (1) { n += 1; if (v[1] < 1) break; v[1] /= 2; if (n % 2) continue;"
                                 "v[2] += b; if (v[2] > 10) return -v[1]; } return n * sum(v); }"),
                          points);
}

TEST(WhileLoops, SumASeriesInBatches) {
  expect_faithful_density(
      of_two("real total = 0; int k = 1; int done = 0; while (!done) { vector[6] terms; int i = 1; terms[1] "
             "= total;if (k > 1000) reject(\"no convergence\");while (i <= 4) { terms[i + 1] = k * b - "
             "lgamma(k + 1); k += 1;if (terms[i + 1] < -36) { done = 1; i += 1; break; } i += 1; } total = "
             "log_sum_exp(terms[1:i]); } target += total;"),
      points);
}

}  // namespace
}  // namespace warpfrog::testing
