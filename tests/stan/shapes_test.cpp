// Slices, sizes and indexes that depend on parameters: the trace must do what the interpreter does.
#include <gtest/gtest.h>

#include <cmath>

#include "models/graph/evaluate.hpp"
#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

// `k` comes from a loop whose bounds the trace cannot see, and `j` from comparisons.
std::string with_ends(int rows, const std::string& body) {
  return "int N = " + std::to_string(rows) +
         "; vector[N] y = sin(linspaced_vector(N, 1, 9)); vector[N] mu = a * cos(y);"
         "matrix[N, 2] X = append_col(y, square(y)); array[N] int c = linspaced_int_array(N, 1, N);"
         "int k = 0; while (k < N && k + 1 < 2 * a) k += 1; int j = 1 + (b > 0) + (b > 1);" +
         body;
}

const std::vector<Numbers> cut_points = {{-0.3, 0.4}, {0.7, -1.2}, {1.2, 0.7},
                                         {1.7, 1.5},  {2.4, 2.6},  {9.1, 1.1}};

const char* const row_by_row[] = {
    "y[1:k] ~ normal(a, 1); y[(k + 1):N] ~ normal(b, 2);",
    "target += normal_lpdf(y[:k] | exp(mu[:k]) + b * y[1:k], b);",
    "head(y, k) ~ student_t(3, head(mu, k), 1); tail(y, N - k) ~ cauchy(b * tail(mu, N - k), 1);",
    "segment(y, j, k - j) ~ normal(mu[j + 1:k], 1);",
    "c[k + 1:] ~ poisson_log(X[k + 1:] * [a, b]');",
    "X[1:k, 2] ~ normal(rep_vector(b, k), 1); target += normal_lcdf(y[j:k] | a, 1);",
    "target += b * mean(mu[1:k]) + dot_product(y[j:k], mu[j:k]) + size(y[1:k]) * b;",
    "target += b * max(c[j:k + 1]) + log_sum_exp(mu[j:] + b) + prod(mu[2:k] / 2);",
    "y[j:j + 1] ~ normal([a, b], 1);",
    "y[1:k] ~ normal(mu[1:j], 1);"};

TEST(Slices, DensitiesAndReductionsCostOneLoop) {
  for (const char* body : row_by_row) {
    SCOPED_TRACE(body);
    expect_faithful_density(of_two(with_ends(6, body)), cut_points);
    EXPECT_LT(of_two(with_ends(300, body)).trace_log_density().size(), 300 * 60);
  }
}

TEST(Slices, AnyOtherUseIsTracedForEachLength) {
  const std::string functions =
      "real f(vector x) { return rows(x) > 1 ? x[2] * x[rows(x)] : 0; }"
      "vector start(vector x, int n) { return x[1:n]; }"
      "real g(vector x, int n) { vector[n] z = x[1:n]; return f(z); }"
      "void h_lp(vector x) { x ~ normal(1, 2); }";
  for (const char* body :
       {"target += sd(mu[1:k]) * b;", "target += f(mu[j:k]) + g(mu, k) + sum(start(mu, k));", "h_lp(mu[k:]);",
        "vector[N] m; m[1:k] = rep_vector(a, k); m[k + 1:] = b * mu[k + 1:]; y ~ normal(m, 1);",
        "vector[N] m = append_row(mu[1:k], rep_vector(b, N - k)); y ~ normal(m, 1);",
        "vector[k] z = y[1:k]; z ~ normal(a, 1); target += b * rows(z);",
        "vector[j] z = rep_vector(a, j); z ~ multi_normal(y[1:j], identity_matrix(j));",
        "vector[2] z = mu[j:j + 1]; target += b * z[2] + sum(col(X, min(j, 2))) + sum(block(X, 1, 1, k, 2));",
        "y[1:k] ~ normal(a, 1) T[-2, ];", "y[1:k] ~ normal(mu[N - k + 1:N], 1);",
        "for (i in 1:2) if (sd(mu[1:to_int(2 + 3 * inv_logit(i * b))]) > 0.1) target += a * b;"}) {
    SCOPED_TRACE(body);
    const Model model = of_two(with_ends(6, body), functions);
    expect_faithful_density(model, cut_points);
    EXPECT_TRUE(std::isfinite(density(model, {2.4, 2.6})));
  }
}

TEST(Slices, EndAtAnIntegerParameter) {
  const Model model = model_of(
      "transformed data { vector[5] y = [1, 4, 2, 8, 5]'; } parameters { real m; int<lower=1951, upper=1954> "
      "year; }"
      "model { vector[year - 1950] z = head(y, year - 1950); z ~ normal(m, 1); y[year - 1949:] ~ normal(0, "
      "3); }");
  for (const double year : {1951, 1952, 1954})
    EXPECT_NEAR(density(model, {0.5, year}), model.interpret_log_density(Numbers{0.5, year}), 1e-12);
}

TEST(Tables, ALookupCostsTheSameAtAnyLength) {
  const Model model = of_two(
      "vector[5000] v = sin(linspaced_vector(5000, 1, 90)); matrix[100, 50] m = to_matrix(v, 100, 50);"
      "int i = to_int(10 * a) + 1; int j = to_int(10 * b) + 1;"
      "target += a * v[i * j] + b * m[i, j] + a * sum(m[i, 2:4]) + b * m[3:4, j][2] + m[7, j];");
  expect_faithful_density(model, {{0.03, 0.44}, {9.95, 4.95}, {3.33, 1.25}, {10.05, 1.01}, {-0.5, 1.01}});
  EXPECT_LT(model.trace_log_density().size(), 100);
}

// y' = u(t), where u is piecewise constant or linear, so that y(1) is a mean of the table.
TEST(Tables, DriveAnOdeHoweverTheyAreSearched) {
  for (const std::string search :
       {"int i = min(to_int(t * (M - 1)) + 1, M);",
        ("int i = 1; int high = M; while (high - i > 1) { int mid = (i + high) %/% 2;"
         "if (knots[mid] <= t) i = mid; else high = mid; }"),
        "int i = 1; while (i < rows(knots) && knots[i + 1] <= t) i += 1;",
        "int i = M; for (n in 2:M) if (knots[n] > t) { i = n - 1; break; }",
        "int i = 1; for (n in 1:M) if (knots[n] <= t) i = n;"}) {
    SCOPED_TRACE(search);
    const Model model =
        model_of("functions { vector f(real t, vector y, real a, int M, vector knots) {" + search +
                 "return [a * knots[i]]'; } } transformed data { int M = 601; vector[M] knots = "
                 "linspaced_vector(M, 0, 1);"
                 "real known = ode_rk45_tol(f, [0]', 0, {0.01}, 1e-7, 1e-7, 9999, 1.0, M, knots)[1, 1]; }"
                 "parameters { real a; }"
                 "transformed parameters { real y = ode_rk45_tol(f, [0]', 0, {0.01}, 1e-7, 1e-7, 9999, a, M, "
                 "knots)[1, 1]; }"
                 "model { target += y + known; }");
    const Graph graph = model.trace_log_density();
    const Evaluation result = evaluate(graph, Numbers{20});
    constexpr double integral = 15.0 / (600 * 600);
    EXPECT_NEAR(result.total, 21 * integral, 0.1 * 21 * integral);
    EXPECT_NEAR(result.gradient[0], integral, 0.1 * integral);
    EXPECT_LT(graph.size(), 200);
    EXPECT_TRUE(model.trace_outputs().has_value());
  }
}

}  // namespace
}  // namespace warpfrog::testing
