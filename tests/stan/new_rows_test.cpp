#include "models/stan/new_rows/new_rows.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "models/graph/evaluate.hpp"
#include "models/library/value.hpp"

namespace warpfrog::stan {
namespace {

// Twelve rows in three groups. X is square, so that its size alone does not tell its rows from its columns.
Data fitted_rows() {
  constexpr int rows = 12;
  Data data{
      {"N", {{}, {rows}}}, {"J", {{}, {3}}}, {"K", {{}, {rows}}}, {"P", {{}, {2}}}, {"u", {{3}, {1, 4, 2}}}};
  for (const char* name : {"x", "y", "g"}) data[name].dims = {rows};
  data["X"].dims = {rows, rows};
  data["Z"].dims = {rows, 2};
  for (int n = 0; n < rows; ++n) {
    data["x"].values.push_back(5 + 2 * std::sin(n * n + 1));
    data["y"].values.push_back(2 + std::cos(3 * n));
    data["g"].values.push_back(1 + n * n % 5 % 3 + (n == 5 ? 2 : 0));
    for (int k = 0; k < rows; ++k) data["X"].values.push_back(std::sin(n * k + n));
    for (int k = 0; k < 2; ++k) data["Z"].values.push_back(3 + std::cos(n * n + 2 * k * n));
  }
  return data;
}

Data some_rows(const std::vector<int>& rows) {
  Data data = fitted_rows();
  for (const char* name : {"x", "y", "g", "X", "Z"}) data[name] = select_rows(data[name], 0, rows);
  data["N"].values = {static_cast<double>(rows.size())};
  return data;
}

// The code of a case stands in a block of its own, or at the start of the model. It defines `z`, or else
// `mu`.
struct RowCase {
  std::string code;
  std::string functions = {};
  std::string parameters = {};
};

std::string row_program(const RowCase& own, const std::string& block, const std::string& rest = {}) {
  const auto code_for = [&](const std::string& name) { return block == name ? own.code : ""; };
  const bool has_terms =
      own.code.find('~') != std::string::npos || own.code.find("target") != std::string::npos;
  return "functions {" + own.functions +
         "} data { int N; int J; int K; int P; vector[N] x; vector[N] y; array[N] int g; matrix[N, K] X;"
         "matrix[N, P] Z; vector[J] u; }\ntransformed data {" +
         code_for("data") + "}\nparameters { real a; real b; vector[J] c; " + own.parameters +
         "}\ntransformed parameters {" + code_for("parameters") + "}\nmodel {" + code_for("model") +
         (has_terms || block == "generated" ? "y ~ normal(a, 3);" : "y ~ normal(a + b * z, 1);") +
         "}\ngenerated quantities {" + code_for("generated") + rest + "}";
}

struct Rewritten {
  Rewritten(const std::string& text, Data data, Wanted wanted, std::vector<std::string> missing = {}) {
    const Program program = Program::from_text(text);
    const Data fitted = fitted_rows();
    rows = program_for_new_rows(
        program,
        {fitted, data, find_row_axes(program, fitted, data, {"y"}), {"y"}, std::move(missing), wanted});
    data.merge(rows.fitted_data);
    model.emplace(rows.program, data, 1);
  }

  RowProgram rows;
  std::optional<Model> model;
};

std::vector<double> some_point(const Model& model) {
  std::vector<double> point(model.dimension());
  for (int k = 0; k < model.dimension(); ++k) point[k] = 0.3 + 0.2 * k;
  return point;
}

double traced_density(const Model& model) {
  return evaluate(model.trace_log_density(), some_point(model)).total;
}

double density_of_rows(const std::string& text, Data data) {
  try {
    return traced_density(*Rewritten(text, std::move(data), Wanted::log_likelihood).model);
  } catch (const UserError& error) {
    ADD_FAILURE() << error.what();
    return NAN;
  }
}

double fitted_density(const std::string& text, const Data& data = fitted_rows()) {
  return traced_density(Model(Program::from_text(text), data, 1));
}

std::vector<double> values_of(const Model& model, const std::string& name) {
  std::vector<double> outputs;
  std::ptrdiff_t first = 0, last = 0;
  for (const Variable& variable : model.output_variables()) {
    if (variable.name == name) first = std::ssize(outputs);
    outputs.resize(outputs.size() + element_count(variable.dims));
    if (variable.name == name) last = std::ssize(outputs);
  }
  model.interpret_outputs(some_point(model), 1, 1, outputs);
  return {outputs.begin() + first, outputs.begin() + last};
}

// The programs have no priors, so the densities of the parts of the rows add up to that of the whole.
void expect_fitted_density_from_parts(const std::string& text) {
  SCOPED_TRACE(text);
  const auto density = [&](const std::vector<int>& rows) { return density_of_rows(text, some_rows(rows)); };
  const double whole = fitted_density(text);
  const double parts = density({7, 0, 3}) + density({10}) + density({11, 1, 2, 9, 4, 5, 8, 6});
  EXPECT_NEAR(parts, whole, 1e-9 * std::abs(whole));
  // As many rows as the fit had, but six of them twice.
  const double shuffled = density({5, 4, 3, 2, 1, 0, 0, 1, 2, 3, 4, 5}) / 2 + density({6, 7, 8, 9, 10, 11});
  EXPECT_NEAR(shuffled, whole, 1e-9 * std::abs(whole));
}

const RowCase statistics_of_data[] = {
    {"vector[N] z = (x - mean(x)) / sd(x);"},
    {"vector[N] z = x - sum(x) / N;"},
    {"vector[N] z = x / N + x * sqrt(rows(x)) + x / num_elements(y) + dims(X)[1] + dims(X)[2];"},
    {"real m = 0; real s = 0; vector[N] z; for (n in 1:N) m += x[n]; m /= N;"
     "for (n in 1:N) s += square(x[n] - m); s = sqrt(s / (N - 1)); for (n in 1:N) z[n] = (x[n] - m) / s;"},
    {"real m = 0; int n = 1; while (n <= N) { m += x[n] / N; n += 1; } vector[N] z = x - m;"},
    {"real m = 0; real count = 0; for (v in x) { m += v; count += 1; } vector[N] z = x - m / count;"},
    {"vector[N] z = x; z -= mean(z); z /= norm2(z);"},
    {"vector[N] z = (x - min(x)) / (max(x) - min(x));"},
    {"real top = x[1]; for (n in 2:N) if (x[n] > top) top = x[n]; vector[N] z = x / top;"},
    {"int best = 1; for (n in 1:N) if (y[n] > y[best]) best = n; vector[N] z = x - x[best];"},
    {"vector[N] z = (x - x[1]) / x[N] - mean(x[1:3]) + mean(tail(x, 4));"},
    {"matrix[N, P] C; vector[P] m; for (k in 1:P) { m[k] = mean(Z[, k]); C[, k] = Z[, k] - m[k]; }"
     "vector[N] z = C * [1, 2]';"},
    {"vector[N] z = (Z - rep_matrix(rep_row_vector(1, N) * Z / N, N)) * [1, 2]';"},
    {"vector[N] z = col(Z, 2) - mean(col(Z, 2)) + block(Z, 1, 1, N, 1)[, 1];"},
    {"vector[N] z; for (n in 1:N) z[n] = mean(X[n]) + sd(row(X, n)) + sum(X[n]) / cols(X) - mean(X[, 1]);"},
    {"vector[N] z = rep_vector(0, N); for (k in 1:K) for (n in 1:N) z[n] += X[n, k] / K;"},
    {"vector[N] z; real t; for (n in 1:N) { t = 0; for (k in 1:K) t += X[n, k]; z[n] = t; }"},
    {"vector[N] z = rows_dot_self(X) + X * columns_dot_self(X)';"},
    {"vector[N] z = qr_thin_Q(Z) * sqrt(N - 1) * [1, 2]' + svd_U(Z)[, 1];"},
    {"matrix[N, P] Q = qr_Q(Z)[, 1:P] * N; vector[N] z = Q * [1, 2]';"},
    {"vector[N] z = Z / qr_thin_R(Z) * [1, 2]' + Z * inverse(cholesky_decompose(crossprod(Z)))[1]';"},
    {"vector[J] s = zeros_vector(J); array[J] int k = zeros_int_array(J); vector[N] z;"
     "for (n in 1:N) { s[g[n]] += x[n]; k[g[n]] += 1; } for (n in 1:N) z[n] = x[n] - s[g[n]] / k[g[n]];"},
    {"vector[J] m; for (j in 1:J) { real s = 0; int k = 0; for (n in 1:N) { if (g[n] != j) continue;"
     "s += x[n]; k += 1; } if (k > 0) m[j] = s / k; else m[j] = 0; } vector[N] z = x - m[g];"},
    {"vector[N] z; for (n in 1:N) { real s = 0; int k = 0;"
     "for (i in 1:N) if (g[i] == g[n]) { s += x[i]; k += 1; } z[n] = x[n] - s / k; }"},
    {"vector[N] z; for (n in 1:N) { vector[N] w = exp(-square(x - x[n])); z[n] = dot_product(w, y) / sum(w); "
     "}"},
    {"array[2] real knots = quantile(x, {0.3, 0.7}); vector[N] z;"
     "for (n in 1:N) z[n] = fmax(x[n] - knots[1], 0) + (x[n] > knots[2]);"},
    {"vector[2] knots; { vector[N] s = sort_asc(x); for (k in 1:2) knots[k] = s[k * N %/% 3]; }"
     "vector[N] z = fmax(x - knots[1], 0) + fmin(x, knots[2]) - sort_desc(y)[N %/% 2];"},
    {"vector[N] z = mean(y) + sd(y) * x;"},
    {"matrix[N, P] Q; matrix[P, P] R; (Q, R) = qr_thin(Z); vector[N] z = Q[, 2] * R[1, 1];"},
    {"matrix[N, P] Q = Z; for (i in 1:P) { for (j in 1:(i - 1)) Q[, i] -= dot_product(Q[, i], Q[, j]) * Q[, "
     "j];"
     "Q[, i] /= norm2(Q[, i]); } vector[N] z = Q[, 2];"},
    {"array[J] int first = ones_int_array(J); array[J] int sizes; vector[N] z;"
     "for (j in 1:J) { int k = 0; for (n in 1:N) if (g[n] == j) { k += 1; if (k == 1) first[j] = n; } "
     "sizes[j] = k; }"
     "for (n in 1:N) z[n] = (x[n] - x[first[g[n]]]) / sizes[g[n]];"},
    {"matrix[N, J] G = rep_matrix(0, N, J); for (n in 1:N) G[n, g[n]] = 1; vector[N] z = x - G * "
     "(crossprod(G) \\ (G' * x));"},
    {"array[N] vector[P] v; for (n in 1:N) v[n] = Z[n]'; vector[P] m = zeros_vector(P); for (w in v) m += w "
     "/ N;"
     "vector[N] z; for (n in 1:N) z[n] = distance(v[n], m) + dot_product(Z[n] - m', m);"},
    {"vector[N] z = x - x[sort_indices_desc(y)[1]] + log_sum_exp(x) - cumulative_sum(x)[N];"},
    {"real m = 0; real s = 0; for (n in 1:N) { real step = x[n] - m; m += step / n; s += step * (x[n] - m); "
     "} vector[N] z = (x - m) / s;"},
    {"real m = mean(x); vector[N] z; for (n in 1:N) { if (x[n] > m) z[n] = 1; else z[n] = x[n] / N; }"},
    {"int top = max(g); int low = min(g); vector[N] z; for (n in 1:N) z[n] = u[g[n] - low + 1] / top;"},
    {"real s = 1; if (N > 1) s = sd(x); vector[N] z = x / s;"},
    {"vector[N] z = scaled(x) + scaled(Z[, 1]);",
     "real middle(vector v) { real s = 0; for (i in 1:rows(v)) s += v[i]; return s / size(v); }"
     "vector scaled(vector v) { int n = rows(v); vector[n] r = v - middle(v); return r / sqrt(dot_self(r) / "
     "n); }"},
    {"vector[N] z; for (n in 1:N) z[n] = share_below(x[n], x) + middle(X[n]') + middle(x);",
     "real middle(vector v) { return sum(v) / rows(v); }"
     "real share_below(real t, vector v) { int k = 0; for (i in 1:rows(v)) k += v[i] < t; return 1.0 * k / "
     "rows(v); }"},
    {"vector[N] z; real m; (z, m) = centred(x); z += 2 * m;",
     "tuple(vector, real) centred(vector v) { return (v - mean(v), mean(v)); }"},
    {"vector[N] z = power(to_array_1d(x), quantile(x, 0.5), 2);",
     "vector power(array[] real t, real knot, int order) { vector[size(t)] r = to_vector(t) - knot;"
     "if (order > 1) r = r .* power(t, knot, order - 1); return r; }"},
};

TEST(NewRows, StatisticsOfTheDataKeepTheirFittedValuesInEveryBlock) {
  for (const RowCase& own : statistics_of_data) {
    const bool has_integers = own.code.find("int ") != std::string::npos;
    for (const char* block : {"data", "parameters", "model"}) {
      if (!has_integers || block != std::string("parameters"))
        expect_fitted_density_from_parts(row_program(own, block));
    }
    const std::string text = row_program(own, "generated");
    SCOPED_TRACE(text);
    const std::vector<double> fitted = values_of(Model(Program::from_text(text), fitted_rows(), 1), "z");
    const std::vector<double> again =
        values_of(*Rewritten(text, some_rows({9, 2}), Wanted::generated_quantities).model, "z");
    EXPECT_THAT(again, testing::Pointwise(testing::DoubleNear(1e-9), {fitted[9], fitted[2]}));
  }
}

TEST(NewRows, LikelihoodsAreThoseOfTheNewRowsHoweverTheyAreWritten) {
  const RowCase cases[] = {
      {"vector[N] mu = exp(b * x); y ~ normal(a + mu - mean(mu), sd(mu));"},
      {"vector[N] mu = b * x + c[g]; real s = 0; for (n in 1:N) s += mu[n]; y ~ normal(mu - s / N, sd(y - "
       "mu));"},
      {"real lp = 0; for (n in 1:N) lp += normal_lpdf(y[n] | c[g[n]] + x[n] - mean(x), 1); target += lp;"},
      {"int n = 1; while (n <= N) { y[n] ~ normal(x[n] / N, 1); n += 1; }"},
      {"target += normal_lpdf(y | b * x, 1) * N / sum(x);"},
      {"target += -0.5 * dot_self(y - b * (x - mean(x))) - N * log(a);"},
      {"y ~ normal_id_glm(Z, a, c[1:2], sd(y)); y ~ normal(b * x, 2) T[min(y) - 1, ];"},
      {"vector[2] lp; for (n in 1:N) { for (k in 1:2) lp[k] = normal_lpdf(y[n] | c[k], 1); target += "
       "log_sum_exp(lp); }"},
      {"vector[J] eta; for (n in 1:N) { for (j in 1:J) eta[j] = c[j] * x[n]; y[n] ~ normal(log_sum_exp(eta), "
       "1); }"},
      {"array[N] int at; int k = 0; for (n in 1:N) if (g[n] > 1) { k += 1; at[k] = n; }"
       "if (k > 0) y[at[1:k]] ~ normal(b * (x[at[1:k]] - mean(x[at[1:k]])), 1);"},
      {"to_vector(Z) ~ normal(to_vector(rep_matrix(b * x, P)), 1); append_row(y, y) ~ normal(append_row(x, "
       "x), a);"},
      {"y ~ line(x, b);",
       "real line_lpdf(vector y, vector x, real b) { return normal_lpdf(y | b * (x - mean(x)), 1); }"},
      {"target += reduce_sum(part, g, 1, y, x - mean(x), c);",
       "real part(array[] int g, int first, int last, vector y, vector x, vector c) { int n = last - first + "
       "1;"
       "vector[n] mu; for (i in 1:n) mu[i] = c[g[i]] + x[i + first - 1]; return normal_lpdf(y[first:last] | "
       "mu, 1); }"},
      {"y ~ normal(d[g] + e, 1); target += -0.5 * N * e;", "", "vector[max(g)] d; real<upper=min(y)> e;"},
  };
  for (const RowCase& own : cases) {
    if (own.parameters.empty()) {
      expect_fitted_density_from_parts(row_program(own, "model"));
      continue;
    }
    // The bound has a Jacobian, so the density of one row is compared with that of the same row twice.
    const std::string text = row_program(own, "model");
    const double once = density_of_rows(text, some_rows({0})),
                 twice = density_of_rows(text, some_rows({0, 0}));
    EXPECT_NEAR(2 * once - twice, some_point(Model(Program::from_text(text), fitted_rows(), 1)).back(), 1e-9);
  }
}

std::string refusal_of_rows(const std::string& text, const std::vector<int>& rows) {
  try {
    traced_density(*Rewritten(text, some_rows(rows), Wanted::log_likelihood).model);
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

const std::vector<int> reversed_rows = {11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};

TEST(NewRows, RowsThatDependOnTheirOrderMustFollowTheFittedOnes) {
  for (const char* code : {
           "vector[N] z = cumulative_sum(x);",
           "vector[N] z; for (n in 1:N) z[n] = x[n] - x[max(n - 1, 1)];",
           "vector[N] z = x; z[2:N] = x[2:N] - x[1:(N - 1)];",
           "vector[N] z = zeros_vector(N); for (n in 2:N) z[n] = x[n - 1];",
           "vector[N] z = zeros_vector(N); for (n in 1:2) z[n] = 1;",
           "vector[N] z; real error = 0; for (n in 1:N) { z[n] = error; error = y[n] - error / 2; }",
           "vector[N] z; z[1] = 1; for (n in 2:N) z[n] = sqrt(square(y[n - 1]) + z[n - 1]);",
           "vector[N] z; real s = 0; for (n in 1:N) { s += x[n]; z[n] = s; }",
           "vector[N] z = x; for (n in 2:N) z[n] += z[n - 1];",
           "vector[N] z; for (n in 1:N) z[n] = sum(x[1:n]);",
           "vector[N] z = zeros_vector(N); for (n in 1:N) for (i in 1:n) z[n] += x[i];",
           "vector[N] z; z[1] = 0; for (n in 2:N) z[n] = x[n - 1];",
           "vector[N] z; for (n in 1:N) z[n] = n == 1 ? 0 : x[n - 1];",
           "vector[N] z = append_row(0, head(x, N - 1));",
           "vector[N] z; for (n in 1:N) z[n] = n;",
           "vector[N] z; for (n in 1:N) z[n] = u[1 + n % 3];",
           "vector[N] z = linspaced_vector(N, 1, N);",
       }) {
    const std::string text = row_program({code}, "data");
    SCOPED_TRACE(code);
    EXPECT_THAT(refusal_of_rows(text, {3, 4, 5}),
                testing::ContainsRegex("model.stan:2:.*cannot use new rows"));
    EXPECT_THAT(refusal_of_rows(text, reversed_rows), testing::HasSubstr("Give the fitted rows first"));
    const Data longer = some_rows({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 3, 4});
    const double density = density_of_rows(text, longer);
    EXPECT_NEAR(density, fitted_density(text, longer), 1e-9);
  }
}

TEST(NewRows, RowsThatAreComputedFromOtherRowsAreRefused) {
  for (const char* code : {
           "vector[N] z = sort_asc(x);",
           "vector[N] z = x[sort_indices_asc(y)];",
           "vector[N] z = softmax(x);",
           "vector[N] z = reverse(x);",
           "vector[N] z; for (n in 1:N) z[n] = x[N + 1 - n];",
           "vector[N] z; for (n in 1:N) z[n] = rank(x, n);",
           "vector[N] z = linspaced_vector(N, 0, 1);",
           "vector[N] z = gp_exp_quad_cov(to_array_1d(x), 1, 1) * x;",
           "matrix[N, N] D; for (i in 1:N) for (j in 1:N) D[i, j] = x[i] - x[j]; vector[N] z = D * x;",
           "vector[N] z = to_vector(normal_rng(x, 1));",
       }) {
    const std::string text = row_program({code}, "data");
    for (const std::vector<int>& rows : {{3, 4, 5}, reversed_rows})
      EXPECT_THAT(refusal_of_rows(text, rows), testing::ContainsRegex("model.stan:2:.*cannot use new rows"))
          << code;
  }
}

TEST(NewRows, LatentEffectsOfFittedRowsAreNotBorrowed) {
  for (const RowCase& own : std::vector<RowCase>{
           {"vector[N] z = h;", "", "vector[N] h;"},
           {"vector[N] z = cumulative_sum(h) - mean(h);", "", "vector[N] h;"},
           {"vector[N] z; z[1] = h[1]; for (n in 2:N) z[n] = b * z[n - 1] + h[n];", "", "vector[N] h;"},
           {"vector[N] z = x + h;", "", "vector[K] h;"},
           {"vector[N] z; for (n in 1:N) z[n] = h[n];", "", "vector[K] h;"},
           {"vector[N] z = h[1:N];", "", "vector[K] h;"},
           {"y ~ normal(h, 1);", "", "vector[K] h;"},
       }) {
    const std::string text = row_program(own, "model");
    EXPECT_THAT(refusal_of_rows(text, reversed_rows), testing::HasSubstr("effects of new rows")) << own.code;
    EXPECT_NEAR(density_of_rows(text, fitted_rows()), fitted_density(text), 1e-9) << own.code;
  }
  const std::string text = row_program({"vector[N] z = h[g];", "", "vector[N] h;"}, "model");
  EXPECT_NEAR(density_of_rows(text, some_rows(reversed_rows)), fitted_density(text), 1e-9);
}

TEST(NewRows, LagsReadTheNewRowsBeforeThem) {
  const Data later = some_rows({6, 7, 8, 9, 10});
  for (const char* code : {
           "for (n in 2:N) y[n] ~ normal(a + b * y[n - 1] + x[n - 1], 1);",
           "y[1] ~ normal(b * x[1], 2); y[2:N] ~ normal(b * y[1:(N - 1)], 1);",
           "for (n in 3:N) { real mu = a; for (k in 1:2) mu += c[k] * y[n - k]; y[n] ~ normal(mu, 1); }",
           "for (n in 1:N) if (n == 1) y[n] ~ normal(a, 2); else y[n] ~ normal(b * y[n - 1], 1);",
           "vector[N] mu; mu[1] = a; for (n in 2:N) mu[n] = b * y[n - 1]; y ~ normal(mu, 1);",
       }) {
    const std::string text = row_program({code}, "model");
    const double density = density_of_rows(text, later);
    EXPECT_NEAR(density, fitted_density(text, later), 1e-9) << code;
  }
}

TEST(NewRows, RaggedRowsFollowTheNewData) {
  const Data other = some_rows({5, 1, 2, 3, 4, 0, 7});
  for (const char* loop : {
           "for (j in 1:2) { segment(y, at, s[j]) ~ normal(c[j] + segment(x, at, s[j]), 1); at += s[j]; }",
           "for (j in 1:2) for (i in 1:s[j]) { y[at] ~ normal(c[j] + x[at], 1); at += 1; }",
           "for (j in 1:2) { vector[s[j]] mu; for (i in 1:s[j]) mu[i] = c[j] * x[at + i - 1];"
           "y[at:(at + s[j] - 1)] ~ normal(mu, 1); at += s[j]; }",
       }) {
    const std::string text =
        row_program({std::string("array[2] int s = {3, N - 3}; int at = 1;") + loop}, "model");
    const double density = density_of_rows(text, other);
    EXPECT_NEAR(density, fitted_density(text, other), 1e-9) << loop;
  }
}

TEST(NewRows, ANewPredictorOfGroupsIsCentredAsInTheFit) {
  const std::string text =
      row_program({"real m = 0; for (j in 1:J) m += u[j] / J; vector[N] z = (u - m + c)[g];"}, "parameters",
                  "vector[N] seen = z;");
  Data data = some_rows({0, 1});
  data["u"].values = {11, 14, 12};
  const std::vector<double> fitted = values_of(Model(Program::from_text(text), fitted_rows(), 1), "z");
  EXPECT_THAT(values_of(*Rewritten(text, data, Wanted::generated_quantities).model, "seen"),
              testing::Pointwise(testing::DoubleNear(1e-9), {fitted[0] + 10, fitted[1] + 10}));
}

TEST(NewRows, SummariesOfPredictionsAreThoseOfTheNewRows) {
  const std::string text = row_program(
      {"vector[N] mu = a + b * (x - mean(x)); real intercept = a - b * mean(x); real average = sum(mu) / N;"
       "real weighted = dot_product(x, mu) / sum(x); real top = negative_infinity(); int above = 0;"
       "for (n in 1:N) { if (mu[n] > top) top = mu[n]; if (mu[n] > -100) above += 1; }"
       "vector[N] error = y - mu; real spread = sd(y);"},
      "generated");
  const Model fitted(Program::from_text(text), fitted_rows(), 1);
  const Rewritten changed(text, some_rows({4, 1}), Wanted::generated_quantities, {"y"});
  const std::vector<double> mu = values_of(fitted, "mu"), x = fitted_rows()["x"].values;
  const auto value = [&](const char* name) { return values_of(*changed.model, name)[0]; };
  EXPECT_NEAR(value("intercept"), values_of(fitted, "intercept")[0], 1e-12);
  EXPECT_NEAR(value("spread"), values_of(fitted, "spread")[0], 1e-12);
  EXPECT_NEAR(value("average"), (mu[4] + mu[1]) / 2, 1e-12);
  EXPECT_NEAR(value("weighted"), (x[4] * mu[4] + x[1] * mu[1]) / (x[4] + x[1]), 1e-12);
  EXPECT_NEAR(value("top"), std::max(mu[4], mu[1]), 1e-12);
  EXPECT_EQ(value("above"), 2);
  EXPECT_THAT(changed.rows.unknown, testing::ElementsAre(testing::Pair("error", "y")));
}

TEST(NewRows, RandomNumbersOfTransformedDataAreThoseOfTheFit) {
  expect_fitted_density_from_parts(row_program({"real unused = normal_rng(0, 1); real w = normal_rng(0, 1); "
                                                "vector[N] z = cos(w * x) - mean(cos(w * x));"},
                                               "data"));
}

}  // namespace
}  // namespace warpfrog::stan
