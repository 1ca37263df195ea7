// The `_constrain`, `_jacobian` and `_unconstrain` functions, which expose the transforms of declared types.
#include <algorithm>

#include "models/library/checks.hpp"
#include "models/library/constraints.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/functions/functions.hpp"

namespace warpfrog {
namespace {

using Form = Constraint::Form;
using Forward = std::function<Value(Arguments, std::vector<Real>& log_jacobian)>;

void add_forward(Library& library, const std::string& stem, const std::string& description,
                 const Library::TypeRule& rule, const Forward& forward) {
  for (const bool counts : {false, true}) {
    library.add(stem + (counts ? "_jacobian" : "_constrain"), description, rule, [=](Arguments x) {
      std::vector<Real> dropped;
      return forward(x, counts && x.log_jacobian != nullptr ? *x.log_jacobian : dropped);
    });
  }
}

std::vector<Real> checked_free_numbers(const Constraint& constraint, const Value& value) {
  require_constraint(constraint, value, "the argument");
  return free_numbers(constraint, value);
}

using Setting = std::optional<Value> Constraint::*;

// The arguments after the first are the `settings`, each a scalar or of the first one's type.
void add_elementwise(Library& library, const std::string& stem, const std::vector<Setting>& settings) {
  const auto rule = [arity = settings.size() + 1](std::span<const Type> types) -> std::optional<Type> {
    if (types.size() != arity) return std::nullopt;
    const auto result = unary_type(types.first(1));
    const auto fits = [&](const Type& type) { return type.is_scalar() || promotes(type, *result); };
    return result && std::ranges::all_of(types, fits) ? result : std::nullopt;
  };
  const auto constraint_of = [settings](Arguments x) {
    Constraint constraint;
    for (std::size_t i = 0; i < settings.size(); ++i) constraint.*settings[i] = x[i + 1];
    return constraint;
  };
  const std::string description = settings.size() == 1 ? "real(real, real), element by element"
                                                       : "real(real, real, real), element by element";
  add_forward(library, stem, description, rule, [=](Arguments x, std::vector<Real>& log_jacobian) {
    const Kind kind = x[0].kind() == Kind::integer ? Kind::real : x[0].kind();
    return constrain(constraint_of(x), kind, {x[0].dims().begin(), x[0].dims().end()}, x[0].elements(),
                     log_jacobian);
  });
  library.add(stem + "_unconstrain", description, rule,
              [=](Arguments x) { return shaped_like(x[0], checked_free_numbers(constraint_of(x), x[0])); });
}

struct Joint {
  const char* stem;
  Form form;
  Kind kind;
  // If the free numbers have the value's kind, these are the extra rows and columns of the constrained value.
  int more_rows = 0, more_cols = 0;
  // Otherwise the free numbers are a vector, and this many integer arguments give the sizes.
  int size_arguments = 0;

  Kind free_kind() const { return size_arguments > 0 ? Kind::vector : kind; }
};

Library::TypeRule joint_rule(Kind from, std::size_t integers, Kind to) {
  return [=](std::span<const Type> types) -> std::optional<Type> {
    if (types.size() != integers + 1 || types[0].kind != from) return std::nullopt;
    if (std::ranges::count(types, Type{Kind::integer}) != std::ssize(types) - 1) return std::nullopt;
    return Type{to, types[0].array_rank};
  };
}

std::string describe(Kind from, int integers, Kind to) {
  std::string text = to_string(Type{to}) + "(" + to_string(Type{from});
  for (int i = 0; i < integers; ++i) text += ", int";
  return text + "), or for each entry of an array";
}

// Returns the array sizes of `x`, followed by the sizes of one new entry.
std::vector<int> resized(const Value& x, Kind kind, int rows, int cols) {
  std::vector<int> dims(x.dims().begin(), x.dims().begin() + x.array_rank());
  dims.push_back(rows);
  if (kind == Kind::matrix) dims.push_back(cols);
  return dims;
}

Value constrain_joint(const Joint& joint, Arguments x, std::vector<Real>& log_jacobian) {
  const bool given = joint.size_arguments > 0;
  const int rows = given ? size_argument(x[1]) : x[0].rows() + joint.more_rows;
  const int cols = given ? size_argument(x.back()) : x[0].cols() + joint.more_cols;
  return constrain({joint.form}, joint.kind, resized(x[0], joint.kind, rows, cols), x[0].elements(),
                   log_jacobian);
}

Value unconstrain_joint(const Joint& joint, const Value& x) {
  const int rows = joint.size_arguments > 0 ? unconstrained_size(joint.form, joint.kind, x.dims().last(2))
                                            : x.rows() - joint.more_rows;
  return {joint.free_kind(), resized(x, joint.free_kind(), rows, x.cols() - joint.more_cols),
          checked_free_numbers({joint.form}, x)};
}

constexpr Joint joints[] = {
    {"ordered", Form::ordered, Kind::vector},
    {"positive_ordered", Form::positive_ordered, Kind::vector},
    {"unit_vector", Form::unit_vector, Kind::vector},
    {"simplex", Form::simplex, Kind::vector, 1},
    {"sum_to_zero", Form::sum_to_zero_vector, Kind::vector, 1},
    {"sum_to_zero", Form::sum_to_zero_matrix, Kind::matrix, 1, 1},
    {"stochastic_column", Form::column_stochastic_matrix, Kind::matrix, 1, 0},
    {"stochastic_row", Form::row_stochastic_matrix, Kind::matrix, 0, 1},
    {.stem = "cholesky_factor_corr",
     .form = Form::cholesky_factor_corr,
     .kind = Kind::matrix,
     .size_arguments = 1},
    {.stem = "cholesky_factor_cov",
     .form = Form::cholesky_factor_cov,
     .kind = Kind::matrix,
     .size_arguments = 2},
    {.stem = "corr_matrix", .form = Form::corr_matrix, .kind = Kind::matrix, .size_arguments = 1},
    {.stem = "cov_matrix", .form = Form::cov_matrix, .kind = Kind::matrix, .size_arguments = 1},
};

void add_joint(Library& library, const Joint& joint) {
  const Kind free = joint.free_kind();
  add_forward(library, joint.stem, describe(free, joint.size_arguments, joint.kind),
              joint_rule(free, joint.size_arguments, joint.kind),
              [&joint](Arguments x, std::vector<Real>& log_jacobian) {
                return constrain_joint(joint, x, log_jacobian);
              });
  library.add(std::string(joint.stem) + "_unconstrain", describe(joint.kind, 0, free),
              joint_rule(joint.kind, 0, free),
              [&joint](Arguments x) { return unconstrain_joint(joint, x[0]); });
}

}  // namespace

void add_transform_functions(Library& library) {
  add_elementwise(library, "lower_bound", {&Constraint::lower});
  add_elementwise(library, "upper_bound", {&Constraint::upper});
  add_elementwise(library, "lower_upper_bound", {&Constraint::lower, &Constraint::upper});
  add_elementwise(library, "offset_multiplier", {&Constraint::offset, &Constraint::multiplier});
  for (const Joint& joint : joints) add_joint(library, joint);
}

}  // namespace warpfrog
