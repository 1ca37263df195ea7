#include "models/library/constraints.hpp"

#include <stdexcept>
#include <utility>

#include "models/library/checks.hpp"
#include "models/library/transforms/bounds.hpp"
#include "models/library/transforms/transform.hpp"

namespace warpfrog {
namespace {

using Form = Constraint::Form;

const Transform& transform_of(Form form) {
  switch (form) {
    case Form::simplex: return simplex_transform;
    case Form::ordered: return ordered_transform;
    case Form::positive_ordered: return positive_ordered_transform;
    case Form::unit_vector: return unit_vector_transform;
    case Form::sum_to_zero_vector: return sum_to_zero_vector_transform;
    case Form::sum_to_zero_matrix: return sum_to_zero_matrix_transform;
    case Form::row_stochastic_matrix: return row_stochastic_transform;
    case Form::column_stochastic_matrix: return column_stochastic_transform;
    case Form::cholesky_factor_corr: return cholesky_factor_corr_transform;
    case Form::cholesky_factor_cov: return cholesky_factor_cov_transform;
    case Form::corr_matrix: return corr_matrix_transform;
    case Form::cov_matrix: return cov_matrix_transform;
    case Form::elementwise: break;
  }
  throw std::logic_error("an elementwise constraint has no joint transform");
}

// The vectors or matrices of a variable, which may be an array of them.
struct Entries {
  Entries(Form form, Kind kind, std::span<const int> dims)
      : transform(transform_of(form)),
        array_dims(dims.first(dims.size() - own_rank(kind))),
        own_dims(dims.last(own_rank(kind))),
        count(element_count(array_dims)),
        size(element_count(own_dims)),
        rows(own_dims[0]),
        cols(kind == Kind::matrix ? own_dims[1] : 1),
        free_size(transform.free_size(rows, cols)) {}

  Value of(const Value& value, int index) const {
    const auto elements = value.elements().subspan(static_cast<std::size_t>(index) * size, size);
    return {value.kind(), {own_dims.begin(), own_dims.end()}, {elements.begin(), elements.end()}};
  }

  const Transform& transform;
  std::span<const int> array_dims, own_dims;
  int count, size, rows, cols, free_size;
};

}  // namespace

int unconstrained_size(Form form, Kind kind, std::span<const int> dims) {
  const int elements = element_count(dims);
  if (form == Form::elementwise) return elements;
  const Entries entries(form, kind, dims);
  return entries.count * entries.free_size;
}

Value constrain(const Constraint& constraint, Kind kind, std::vector<int> dims, std::span<const Real> free,
                std::vector<Real>& log_jacobian) {
  require_same_size("the count of unconstrained numbers", static_cast<int>(free.size()),
                    "what the sizes need", unconstrained_size(constraint.form, kind, dims));
  if (kind == Kind::integer) {
    Value integers(kind, std::move(dims), {free.begin(), free.end()});
    require_bounds(constraint, integers, "the parameter");
    return integers;
  }
  if (constraint.form == Form::elementwise) {
    return {kind, dims, constrain_elements(constraint, dims, free, log_jacobian)};
  }
  const Entries entries(constraint.form, kind, dims);
  std::vector<Real> elements;
  for (std::size_t i = 0; std::cmp_less(i, entries.count); ++i) {
    const Value entry = entries.transform.constrain(free.subspan(i * entries.free_size, entries.free_size),
                                                    entries.rows, entries.cols, log_jacobian);
    elements.insert(elements.end(), entry.elements().begin(), entry.elements().end());
  }
  return {kind, std::move(dims), std::move(elements)};
}

std::vector<Real> free_numbers(const Constraint& constraint, const Value& value) {
  if (value.kind() == Kind::integer) return {value.elements().begin(), value.elements().end()};
  if (constraint.form == Form::elementwise) return unconstrain_elements(constraint, value);
  const Entries entries(constraint.form, value.kind(), value.dims());
  std::vector<Real> free;
  for (int i = 0; i < entries.count; ++i) {
    const std::vector<Real> entry = entries.transform.unconstrain(entries.of(value, i));
    free.insert(free.end(), entry.begin(), entry.end());
  }
  return free;
}

std::vector<double> unconstrain(const Constraint& constraint, const Value& value) {
  std::vector<double> free;
  for (const Real number : free_numbers(constraint, value)) free.push_back(number.value());
  return free;
}

void require_constraint(const Constraint& constraint, const Value& value, std::string_view name) {
  if (constraint.form == Form::elementwise) return require_bounds(constraint, value, name);
  const Entries entries(constraint.form, value.kind(), value.dims());
  for (int i = 0; i < entries.count; ++i) {
    entries.transform.require(entries.of(value, i), element_name(name, Kind::real, entries.array_dims, i));
  }
}

}  // namespace warpfrog
