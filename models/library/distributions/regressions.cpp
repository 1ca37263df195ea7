// Generalised linear models, whose location is an intercept plus predictors times coefficients.
#include <fmt/core.h>

#include "models/library/checks.hpp"
#include "models/library/distributions/categorical.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

Value linear_part(const Value& predictors, const Value& coefficients) {
  require_same_size("the number of predictors", predictors.cols(), "the number of coefficients",
                    coefficients.rows());
  return multiply(predictors, coefficients);
}

// The predictors, the intercept and the coefficients are the three arguments from `first` on.
Value linear_predictor(Arguments x, int first) {
  const Value product = linear_part(x[first], x[first + 2]);
  const Value& intercept = x[first + 1];
  if (!product.is_scalar() && !intercept.is_scalar()) {
    require_same_size("the size of the intercept", intercept.size(), "the number of rows of predictors",
                      product.size());
  }
  return map(product, intercept, [](Real a, Real b) { return a + b; });
}

// Lists a signature for each type of predictors and intercept, with `before` and `after` around them.
std::string signatures(std::string_view before, std::string_view after) {
  std::string result;
  for (const char* linear : {"matrix, real", "matrix, vector", "row_vector, real", "row_vector, vector"}) {
    result += fmt::format("{}real({}, {}, vector{})", result.empty() ? "" : "; ", before, linear, after);
  }
  return result;
}

// The linear predictor stands for argument `position` of the density of `distribution`.
void add_regression(Library& library, std::string name, std::string types, std::string_view distribution,
                    int position) {
  library.add(std::move(name), std::move(types), [&base = univariate(distribution), position](Arguments x) {
    std::vector<Value> arguments(x.begin(), x.begin() + position);
    arguments.push_back(linear_predictor(x, position));
    arguments.insert(arguments.end(), x.begin() + position + 3, x.end());
    return log_density(base, arguments);
  });
}

Value categorical_regression(Arguments x) {
  const Value& y = x[0];
  const Value& intercepts = x[2];
  require_same_size("the number of intercepts", intercepts.size(), "the number of categories", x[3].cols());
  const Value products = linear_part(x[1], x[3]);
  const bool one_row = x[1].kind() == Kind::row_vector;
  if (!one_row && !y.is_scalar()) {
    require_same_size("the size of the outcome", y.size(), "the number of rows of predictors",
                      products.rows());
  }
  std::vector<Real> terms(products.rows());
  std::vector<Real> logits(intercepts.size());
  for (int i = 0; i < products.rows(); ++i) {
    for (int k = 0; k < intercepts.size(); ++k) logits[k] = products(i, k) + intercepts[k];
    terms[i] = categorical_logit_log_mass(
        one_row || y.is_scalar() ? y.elements() : y.elements().subspan(i, 1), logits);
  }
  return sum(terms);
}

}  // namespace

void add_regressions(Library& library) {
  add_regression(library, "normal_id_glm_lpdf", signatures("reals", ", reals"), "normal", 1);
  add_regression(library, "bernoulli_logit_glm_lpmf", signatures("ints", ""), "bernoulli_logit", 1);
  add_regression(library, "binomial_logit_glm_lpmf", signatures("ints, ints", ""), "binomial_logit", 2);
  add_regression(library, "poisson_log_glm_lpmf", signatures("ints", ""), "poisson_log", 1);
  add_regression(library, "neg_binomial_2_log_glm_lpmf", signatures("ints", ", real"), "neg_binomial_2_log",
                 1);
  library.add("categorical_logit_glm_lpmf",
              "real(ints, matrix, vector, matrix); real(ints, row_vector, vector, matrix)",
              categorical_regression);
  library.add("ordered_logistic_glm_lpmf",
              "real(ints, matrix, vector, vector); real(ints, row_vector, vector, vector)",
              [](Arguments x) { return ordered_logistic_log_mass(x[0], linear_part(x[1], x[2]), x[3]); });
  library.add("bernoulli_logit_glm_rng",
              "array[] int(matrix, vector, vector); array[] int(row_vector, vector, vector)",
              [](Arguments x) {
                Variates random(x);
                const Value log_odds = linear_predictor(x, 0);
                return draw(univariate("bernoulli_logit"), {&log_odds, 1}, random);
              });
}

}  // namespace warpfrog
