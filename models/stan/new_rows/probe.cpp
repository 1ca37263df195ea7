#include "models/stan/new_rows/probe.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/support/error.hpp"
#include "models/library/decompositions.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/stan/new_rows/dependence.hpp"
#include "models/stan/run/containers.hpp"

namespace warpfrog::stan {
namespace {

using Effect = RowEffect::Kind;
using RowKeys = std::vector<int>;

// The size of every dimension that does not run over rows. It differs from each row count that is tried.
constexpr int other_size = 3;
// In place of one value for all integer operands, this asks for values that rise, as the ends of a range do.
constexpr int rising = 0;

// The indexes of an element, where the last runs fastest.
std::vector<int> indexes_of(int position, std::span<const int> dims) {
  std::vector<int> indexes(dims.size());
  for (std::size_t d = dims.size(); d-- > 0; position /= dims[d]) indexes[d] = position % dims[d];
  return indexes;
}

double element_of(const Value& value, int position) {
  return value[static_cast<int>(stored_position(position, value.rows(), value.cols()))].value();
}

// Operands without rows suit most functions: a vector is an ordered simplex, and a matrix is a covariance.
double made_up_element(Kind kind, std::span<const int> indexes, unsigned row_dims, const RowKeys& rows,
                       int salt) {
  if (row_dims == 0) {
    if (kind == Kind::integer) return 1;
    if (kind == Kind::matrix) return indexes.end()[-1] == indexes.end()[-2] ? 0.8 : 0.1;
    return std::array{0.2, 0.3, 0.5}[indexes.back()];
  }
  int key = salt;
  for (int d = 0; d < std::ssize(indexes); ++d)
    key = 31 * key % 1009 + ((row_dims & bit(d)) != 0 ? rows[indexes[d]] : indexes[d]);
  return kind == Kind::integer ? 1 + key : 0.5 + 0.45 * std::sin(static_cast<double>(key) * key);
}

Value made_up(const Expression& operand, RowOperand role, const RowKeys& rows, int salt, int integer) {
  const Type& type = operand.type;
  const int count = static_cast<int>(rows.size());
  if (type.kind == Kind::tuple) throw UserError("a tuple cannot be made up");
  if (role.is_size) return Value::integer(count);
  if (type.is_scalar() && type.kind == Kind::real) return Real::data(0.2 + 0.1 * salt);
  if (operand.op == Op::number) return Value::integer(std::min(static_cast<int>(operand.number), other_size));
  if (type.is_scalar()) return Value::integer(integer == rising ? other_size + salt : integer);
  std::vector<int> dims(type.array_rank + own_rank(type.kind));
  for (int d = 0; d < std::ssize(dims); ++d) dims[d] = (role.dims & bit(d)) != 0 ? count : other_size;
  Value value = Value::filled(type.kind, dims, 0);
  for (int k = 0; k < value.size(); ++k) {
    value.mutable_elements()[stored_position(k, value.rows(), value.cols())] =
        Real::data(made_up_element(type.kind, indexes_of(k, dims), role.dims, rows, salt));
  }
  return value;
}

bool agree_to_rounding(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-9 * std::abs(a);
}

// Whether `part` is `whole`, cut down to `rows` along dimension `dim`.
bool is_selection(const Value& part, const Value& whole, int dim, const RowKeys& rows) {
  for (int k = 0; k < part.size(); ++k) {
    std::vector<int> indexes = indexes_of(k, part.dims());
    if (!rows.empty()) indexes[dim] = rows[indexes[dim]];
    int position = 0;
    for (std::size_t d = 0; d < indexes.size(); ++d) position = position * whole.dims()[d] + indexes[d];
    if (!agree_to_rounding(element_of(part, k), element_of(whole, position))) return false;
  }
  return true;
}

bool is_among(const Value& part, const Value& whole) {
  return std::ranges::all_of(part.elements(), [&](Real x) {
    return std::ranges::any_of(whole.elements(),
                               [&](Real y) { return agree_to_rounding(x.value(), y.value()); });
  });
}

class Prober {
 public:
  Prober(const Expression& call, std::span<const RowOperand> operands, int integer)
      : call_(call), operands_(operands), integer_(integer) {}

  RowEffect effect() const {
    if (call_.name.ends_with("_rng") || call_.type == Type{Kind::real}) return by_type();
    const Value whole = run(all_);
    if (whole.kind() == Kind::tuple) return {Effect::mixing, bit(0)};
    return whole.is_scalar() ? of_integer(whole.scalar().value()) : of_container(whole);
  }

 private:
  Value run(const RowKeys& rows, int salt = 0) const {
    std::vector<Value> arguments;
    for (int k = 0; k < std::ssize(operands_); ++k)
      arguments.push_back(made_up(call_.operands[k], operands_[k], rows, salt + k, integer_));
    RandomSource random{Real::data(1), Real::data(1)};
    return (*call_.callee.builtin)({arguments, &random, nullptr});
  }

  RowEffect by_type() const {
    try {
      run(all_);
    } catch (const DomainError&) {
      // Made-up numbers need not lie in the support.
    }
    return call_.type.is_scalar() ? RowEffect{Effect::reduction} : RowEffect{Effect::per_row, bit(0)};
  }

  RowEffect of_integer(double whole) const {
    RowKeys twice = all_;
    twice.insert(twice.end(), all_.begin(), all_.end());
    const double doubled = run(twice).scalar().value();
    const bool reads_values = run(all_, 1).scalar().value() != whole;
    if (doubled == 2 * whole) return {reads_values ? Effect::count : Effect::size};
    return {reads_values || doubled != whole ? Effect::reduction : Effect::none};
  }

  RowEffect of_container(const Value& whole) const {
    const Value part = run(some_);
    std::vector<int> changed;
    unsigned dims = 0;
    for (int d = 0; d < std::ssize(whole.dims()); ++d) {
      if (whole.dims()[d] == part.dims()[d]) continue;
      changed.push_back(d);
      dims |= bit(d);
    }
    if (changed.size() != 1) return {changed.empty() ? Effect::reduction : Effect::mixing, dims};
    const int dim = changed[0];
    const auto size = static_cast<std::size_t>(whole.dims()[dim]);
    // The number of rows tells flattened or joined rows apart from padded ones.
    const bool is_per_row =
        size == all_.size() ? is_selection(part, whole, dim, some_)
                            : size * some_.size() == part.dims()[dim] * all_.size() && is_among(part, whole);
    if (is_per_row) return {Effect::per_row, dims};
    return {is_selection(run(first_), whole, dim, {}) ? Effect::in_order : Effect::mixing, dims};
  }

  const RowKeys all_ = {0, 1, 2, 3, 4, 5, 6}, some_ = {4, 1, 6, 0, 3}, first_ = {0, 1, 2, 3, 4};
  const Expression& call_;
  std::span<const RowOperand> operands_;
  int integer_;
};

Value extend_linearly(Arguments x) {
  // The tolerance is far above the rounding of a least-squares fit, and far below a nonlinear map's residual.
  constexpr double tolerance = 1e-6;
  const Value &fitted = x[1], &image = x[2];
  const Value coefficients = multiply(generalized_inverse(fitted), image);
  const Value again = multiply(fitted, coefficients);
  double error = 0, total = 0;
  for (int k = 0; k < image.size(); ++k) {
    error += std::abs(again[k].value() - image[k].value());
    total += std::abs(image[k].value());
  }
  // With no more rows than columns, any matrix would pass.
  if (fitted.rows() <= fitted.cols() || !(error <= tolerance * total)) {
    throw UserError(
        "this is computed across rows, and is not one linear function of each fitted row, so it has no value "
        "for new rows");
  }
  return multiply(x[0], coefficients);
}

}  // namespace

RowEffect probe(const Expression& call, std::span<const RowOperand> operands) {
  for (const int integer : {rising, other_size, 1}) {
    try {
      return Prober(call, operands, integer).effect();
    } catch (const UserError&) {
      // An integer operand may be a size or an index, so another value may suit it.
    }
  }
  return {};
}

const Implementation& linear_extension() {
  static const Implementation function = extend_linearly;
  return function;
}

}  // namespace warpfrog::stan
