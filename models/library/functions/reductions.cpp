#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/functions/integers.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

using Reduction = Real (*)(std::span<const Real>);

constexpr const char* of_reals = "real(array[] real); real(vector); real(row_vector); real(matrix)";
constexpr const char* of_one_dimension = "real(array[] real); real(vector); real(row_vector)";
constexpr const char* of_two_vectors =
    "real(vector, vector); real(vector, row_vector); real(row_vector, vector); real(row_vector, row_vector); "
    "real(array[] real, array[] real)";

Real count(std::span<const Real> x) { return Real::data(static_cast<double>(x.size())); }

Real mean(std::span<const Real> x) {
  if (x.empty()) throw UserError("the argument must not be empty");
  return sum(x) / count(x);
}

Real variance(std::span<const Real> x) {
  const Real centre = mean(x);
  if (x.size() == 1) return 0;
  std::vector<Real> deviations;
  for (const Real element : x) deviations.push_back(element - centre);
  return dot_self(deviations) / (count(x) - 1);
}

Real norm1(std::span<const Real> x) {
  std::vector<Real> sizes;
  for (const Real element : x) sizes.push_back(abs(element));
  return sum(sizes);
}

Value squared_distance(Arguments x) {
  require_same_dims(x[0], x[1]);
  return dot_self(map(x[0], x[1], operator-).elements());
}

Value dot_product(Arguments x) {
  require_same_dims(x[0], x[1]);
  return dot(x[0].elements(), x[1].elements());
}

Value column_dots(const Value& a, const Value& b) {
  require_same_dims(a, b);
  return tabulate(
      1, a.cols(), [&](int, int j) { return dot(column(a, j), column(b, j)); }, Kind::row_vector);
}

Value row_dots(const Value& a, const Value& b) {
  require_same_dims(a, b);
  return transpose(column_dots(transpose(a), transpose(b)));
}

void add_reduction(Library& library, std::string name, std::string signatures, Reduction reduce) {
  library.add(std::move(name), std::move(signatures),
              [reduce](Arguments x) { return Value(reduce(x[0].elements())); });
}

// Adds a reduction that returns an integer for integers.
void add_closed_reduction(Library& library, std::string name, Reduction reduce) {
  library.add(std::move(name), std::string("int(array[] int); ") + of_reals,
              [reduce](Arguments x) { return scalar_like(x[0], reduce(x[0].elements())); });
}

void add_extreme(Library& library, const std::string& name, Reduction reduce) {
  library.add(name, std::string("int(array[] int); ") + of_reals, [reduce](Arguments x) {
    if (x[0].kind() == Kind::integer) require_elements(x[0], "an array of integers");
    return scalar_like(x[0], reduce(x[0].elements()));
  });
  library.add(name, "int(int, int); real(real, real)", [reduce](Arguments x) {
    return scalar_like(x[0].kind() == Kind::integer ? x[1] : x[0], reduce({{x[0].scalar(), x[1].scalar()}}));
  });
}

void add_dot_products(Library& library) {
  library.add("dot_product", of_two_vectors, dot_product);
  library.add("squared_distance", std::string("real(real, real); ") + of_two_vectors, squared_distance);
  library.add("distance", of_two_vectors,
              [](Arguments x) { return Value(sqrt(squared_distance(x).scalar())); });
  library.add("columns_dot_product",
              "row_vector(vector, vector); row_vector(row_vector, row_vector); row_vector(matrix, matrix)",
              [](Arguments x) { return column_dots(x[0], x[1]); });
  library.add("rows_dot_product",
              "vector(vector, vector); vector(row_vector, row_vector); vector(matrix, matrix)",
              [](Arguments x) { return row_dots(x[0], x[1]); });
  library.add("columns_dot_self", "row_vector(vector); row_vector(row_vector); row_vector(matrix)",
              [](Arguments x) { return column_dots(x[0], x[0]); });
  library.add("rows_dot_self", "vector(vector); vector(row_vector); vector(matrix)",
              [](Arguments x) { return row_dots(x[0], x[0]); });
}

void require_weight(Real weight) {
  require_value(weight >= 0 && weight <= 1, "a weight", weight, "between 0 and 1");
}

// An array of vectors holds one vector of log densities for each observation.
Value log_mix_many(Arguments x) {
  const Value& densities = x[1];
  const int components = x[0].size();
  require_elements(x[0], "the weights");
  require_same_size("the count of weights", components, "that of log densities",
                    densities.is_scalar() ? 1 : densities.dims().back());
  for (const Real weight : x[0].elements()) require_weight(weight);
  const Value log_weights = map(x[0], log);
  std::vector<Real> observations;
  std::vector<Real> terms(components);
  for (int start = 0; start < densities.size(); start += components) {
    for (int k = 0; k < components; ++k) terms[k] = log_weights[k] + densities[start + k];
    observations.push_back(log_sum_exp(terms));
  }
  return sum(observations);
}

Value running_totals(Arguments x) {
  std::vector<Real> totals = cumulative_sum(x[0].elements());
  for (Real& total : totals) total = scalar_like(x[0], total).scalar();
  return with_kind_of(x[0], std::move(totals));
}

}  // namespace

void add_reductions(Library& library) {
  add_closed_reduction(library, "sum", sum);
  add_closed_reduction(library, "prod", product);
  add_extreme(library, "max", maximum);
  add_extreme(library, "min", minimum);
  add_reduction(library, "log_sum_exp", of_reals, log_sum_exp);
  add_reduction(library, "mean", of_reals, mean);
  add_reduction(library, "variance", of_reals, variance);
  add_reduction(library, "sd", of_reals, [](std::span<const Real> x) { return sqrt(variance(x)); });
  add_reduction(library, "dot_self", of_one_dimension, dot_self);
  add_reduction(library, "norm1", of_one_dimension, norm1);
  add_reduction(library, "norm2", of_one_dimension,
                [](std::span<const Real> x) { return sqrt(dot_self(x)); });
  add_dot_products(library);

  library.add("log_mix", "real(real, real, real)", [](Arguments x) {
    require_weight(x[0].scalar());
    return Value(log_mix(x[0].scalar(), x[1].scalar(), x[2].scalar()));
  });
  library.add("log_mix", "real(reals, reals); real(reals, vectors)", log_mix_many);
  library.add("softmax", "vector(vector); row_vector(row_vector)",
              [](Arguments x) { return shaped_like(x[0], softmax(x[0].elements())); });
  library.add("log_softmax", "vector(vector); row_vector(row_vector)",
              [](Arguments x) { return shaped_like(x[0], log_softmax(x[0].elements())); });
  library.add("cumulative_sum", keeps_sequence_type, running_totals);
}

}  // namespace warpfrog
