// Sizes, and functions that make new containers.
#include "models/library/checks.hpp"
#include "models/library/claim.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

Value dims(Arguments x) {
  std::vector<Real> sizes;
  for (const int size : x[0].dims()) sizes.push_back(Real::data(size));
  // A vector has rows and columns too.
  if (x[0].kind() == Kind::vector) sizes.push_back(Real::data(1));
  if (x[0].kind() == Kind::row_vector) sizes.insert(sizes.end() - 1, Real::data(1));
  return Value::vector(std::move(sizes), Kind::integer);
}

void add_sizes(Library& library) {
  constexpr const char* of_matrices = "int(vector); int(row_vector); int(matrix)";
  library.add("rows", of_matrices, [](Arguments x) { return Value::integer(x[0].rows()); });
  library.add("cols", of_matrices, [](Arguments x) { return Value::integer(x[0].cols()); });
  library.add("dims", "array[] int(T)", dims);
  library.add("num_elements", "int(T)",
              [](Arguments x) { return Value::integer(element_count(x[0].dims())); });
  library.add("size", "int(T)", [](Arguments x) {
    return Value::integer(x[0].array_rank() > 0 ? x[0].dims()[0] : element_count(x[0].dims()));
  });
}

Value repeat(const Value& entry, std::vector<int> dims) {
  const int copies = element_count(dims);
  std::vector<Value> members;
  for (const Value& member : entry.members()) members.push_back(repeat(member, dims));
  dims.insert(dims.end(), entry.dims().begin(), entry.dims().end());
  if (entry.kind() == Kind::tuple) return Value::tuple(std::move(members), std::move(dims));
  std::vector<Real> elements;
  elements.reserve(claim_elements(dims));
  for (int i = 0; i < copies; ++i)
    elements.insert(elements.end(), entry.elements().begin(), entry.elements().end());
  return {entry.kind(), std::move(dims), std::move(elements)};
}

std::vector<int> sizes_from(std::span<const Value> arguments) {
  std::vector<int> sizes;
  for (const Value& argument : arguments) sizes.push_back(size_argument(argument));
  return sizes;
}

void add_repetitions(Library& library) {
  const auto filling = [](Kind kind) {
    return [kind](Arguments x) { return Value::filled(kind, sizes_from(x.subspan(1)), x[0].scalar()); };
  };
  library.add("rep_array", "array[] T(T, int); array[,] T(T, int, int); array[,,] T(T, int, int, int)",
              [](Arguments x) { return repeat(x[0], sizes_from(x.subspan(1))); });
  library.add("rep_vector", "vector(real, int)", filling(Kind::vector));
  library.add("rep_row_vector", "row_vector(real, int)", filling(Kind::row_vector));
  library.add("rep_matrix", "matrix(real, int, int)", filling(Kind::matrix));
  library.add("rep_matrix", "matrix(vector, int)", [](Arguments x) {
    return tabulate(x[0].size(), size_argument(x[1]), [&](int i, int) { return x[0][i]; });
  });
  library.add("rep_matrix", "matrix(row_vector, int)", [](Arguments x) {
    return tabulate(size_argument(x[1]), x[0].size(), [&](int, int j) { return x[0][j]; });
  });
}

std::vector<Real> one_hot(Arguments x) {
  const int size = claim_elements({{size_argument(x[0])}});
  const Real hot = x[1].scalar();
  require_value(hot >= 1 && hot <= Real::data(size), "the index", hot, "between 1 and the size");
  std::vector<Real> result;
  for (int i = 1; i <= size; ++i) result.push_back(hot == Real::data(i));
  return result;
}

// As in Stan, a single element is the upper end.
std::vector<Real> evenly_spaced_reals(int size, Real low, Real high) {
  std::vector<Real> result(size, high);
  for (int i = 0; i < size - 1; ++i) result[i] = low + Real::data(i) * ((high - low) / Real::data(size - 1));
  return result;
}

// Steps are equal integers, so the upper end may not be reached. If there are too few values, each repeats.
std::vector<Real> evenly_spaced_integers(int size, Real low, Real high) {
  if (size <= 1) return std::vector<Real>(size, high);
  const Real values = high - low + 1;
  const Real step = floor((high - low) / Real::data(size - 1));
  const Real repeats = floor((Real::data(size) + values - 1) / values);
  std::vector<Real> result;
  for (int i = 0; i < size; ++i)
    result.push_back(low + select(step > 0, Real::data(i) * step, floor(Real::data(i) / repeats)));
  return result;
}

std::vector<Real> linspaced(Arguments x, Kind kind) {
  const Real low = x[1].scalar();
  const Real high = x[2].scalar();
  require_value(high >= low, "the upper end", high, "at least the lower end");
  return (kind == Kind::integer ? evenly_spaced_integers : evenly_spaced_reals)(
      claim_elements({{size_argument(x[0])}}), low, high);
}

// Adds zeros_, ones_, one_hot_ and linspaced_, each followed by `suffix`.
void add_sequences(Library& library, const std::string& suffix, const std::string& type, Kind kind) {
  library.add("zeros_" + suffix, type + "(int)",
              [kind](Arguments x) { return Value::filled(kind, sizes_from(x), 0); });
  library.add("ones_" + suffix, type + "(int)",
              [kind](Arguments x) { return Value::filled(kind, sizes_from(x), 1); });
  library.add("one_hot_" + suffix, type + "(int, int)",
              [kind](Arguments x) { return Value::vector(one_hot(x), kind); });
  library.add("linspaced_" + suffix, type + (kind == Kind::integer ? "(int, int, int)" : "(int, real, real)"),
              [kind](Arguments x) { return Value::vector(linspaced(x, kind), kind); });
}

Value uniform_simplex(Arguments x) {
  Value result = Value::filled(Kind::vector, sizes_from(x), inv(x[0].scalar()));
  require_elements(result, "a simplex");
  return result;
}

}  // namespace

void add_container_functions(Library& library) {
  add_sizes(library);
  add_repetitions(library);
  add_sequences(library, "array", "array[] real", Kind::real);
  add_sequences(library, "int_array", "array[] int", Kind::integer);
  add_sequences(library, "vector", "vector", Kind::vector);
  add_sequences(library, "row_vector", "row_vector", Kind::row_vector);
  library.add("uniform_simplex", "vector(int)", uniform_simplex);
  library.add("identity_matrix", "matrix(int)",
              [](Arguments x) { return identity_matrix(size_argument(x[0])); });
}

}  // namespace warpfrog
