#include <algorithm>
#include <cmath>

#include "models/library/functions/integers.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

Real apply_operator(Op op, Real a, Real b) {
  switch (op) {
    case Op::negate: return -a;
    case Op::logical_not: return !a;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::less: return a < b;
    case Op::less_or_equal: return a <= b;
    case Op::greater: return a > b;
    case Op::greater_or_equal: return a >= b;
    case Op::equal: return a == b;
    default: return a != b;
  }
}

bool is_operator(Op op) { return op >= Op::negate; }

bool gives_truth(Op op) {
  return op >= Op::less || op == Op::logical_not || op == Op::logical_and || op == Op::logical_or;
}

// Whether a call goes through all the elements of its arguments, and does not just measure or cut them.
bool reads_every_element(const Expression& call) {
  constexpr std::string_view others[] = {"size",  "num_elements", "rows",    "cols", "dims",
                                         "head",  "tail",         "segment", "row",  "col",
                                         "block", "sub_col",      "sub_row"};
  return call.callee.function == nullptr && std::ranges::count(others, call.name) == 0;
}

}  // namespace

Real Interpreter::scalar(const Expression& expression) {
  switch (expression.op) {
    case Op::number: return expression.number;
    case Op::variable: return frame_[expression.slot].value.scalar();
    case Op::element: return element(expression);
    case Op::promote: return scalar(expression.operands[0]);
    case Op::logical_and:
    case Op::logical_or: return short_circuit(expression);
    case Op::target: at(expression); return target();
    default: return is_operator(expression.op) ? arithmetic(expression) : value(expression).scalar();
  }
}

Real Interpreter::arithmetic(const Expression& expression) {
  const Real a = scalar(expression.operands[0]);
  const Real b = expression.operands.size() == 2 ? scalar(expression.operands[1]) : 0;
  at(expression);
  const Real result = apply_operator(expression.op, a, b);
  if (!result.is_known()) return result;
  if (&expression == tested_.comparison && a.is_known() && b.is_known())
    tested_.gap = std::abs(a.value() - b.value());
  const double number = (expression.type.kind == Kind::integer ? checked_integer(result) : result).value();
  if (result.origin() >= 0) return Real::datum(number, result.origin());
  // A counter that starts from a literal still differs from row to row.
  return expression.constant ? Real(number) : Real::data(number);
}

Real Interpreter::truth(const Expression& expression) {
  const Real result = scalar(expression);
  return gives_truth(expression.op) ? result : result != 0;
}

Value Interpreter::value(const Expression& expression) {
  switch (expression.op) {
    case Op::variable: return frame_[expression.slot].value;
    case Op::call:
      if (graph_ == nullptr || !expression.type.is_scalar()) return call(expression);
      return expression.complement ? tail_call(expression).value : scalar_call(expression);
    case Op::conditional: return conditional(expression);
    case Op::index: return indexed(expression);
    case Op::member: return value(expression.operands[0]).members()[expression.slot];
    case Op::array:
    case Op::row_vector:
    case Op::tuple: return compose(expression);
    case Op::promote: return value(expression.operands[0]).promoted(expression.type);
    case Op::special: return special(expression);
    case Op::tail_difference: return tail_difference(expression);
    default: return {scalar(expression), expression.type.kind};
  }
}

const Value& Interpreter::borrow(const Expression& expression, std::optional<Value>& temporary) {
  if (expression.op == Op::variable) return frame_[expression.slot].value;
  if (expression.op == Op::member)
    return borrow(expression.operands[0], temporary).members()[expression.slot];
  return temporary.emplace(value(expression));
}

void Interpreter::evaluate_operands(const Expression& expression, std::vector<Value>& values) {
  for (const Expression& operand : expression.operands) {
    const bool shapes = graph_ != nullptr && is_shape_argument(expression, values.size());
    values.push_back(shapes ? Value(shape(operand, expression.operands.data()), Kind::integer)
                            : value(operand));
    if (!values.back().is_scalar() && reads_every_element(expression)) count_elements(values.back());
  }
  at(expression);
}

Value Interpreter::compose(const Expression& expression) {
  Scratch<Value> parts(value_pool_);
  evaluate_operands(expression, parts);
  if (expression.op == Op::tuple) return Value::tuple(parts);
  Value result;
  if (expression.op == Op::array) {
    result = stack(parts);
  } else if (expression.type.kind == Kind::matrix) {
    result = matrix_of_rows(parts);
  } else {
    std::vector<Real> elements;
    elements.reserve(parts.size());
    for (const Value& part : parts) elements.push_back(part.scalar());
    result = Value::vector(std::move(elements), Kind::row_vector);
  }
  if (graph_ != nullptr) demote_literals(result, tolerated_literals);
  return result;
}

void Interpreter::evaluate_indexes(const Expression& expression, std::vector<Index>& indexes) {
  for (const Expression& operand : std::span(expression.operands).subspan(1)) {
    Index index;
    if (operand.op == Op::range) {
      index.form = Index::Form::range;
      std::vector<Pin> pins = pins_;
      if (operand.operands[0]) index.first = shape(operand.operands[0], &expression);
      if (operand.operands[1]) index.last = shape(operand.operands[1], &expression);
      // An empty range is the same wherever its ends lie.
      if (!pins.empty() && index.last.value_or(largest_size(&expression)).value() < index.first.value())
        pins_ = std::move(pins);
    } else if (operand.type.array_rank == 0) {
      index.first = scalar(operand);
    } else {
      index.form = Index::Form::list;
      index.list = value(operand);
    }
    indexes.push_back(std::move(index));
  }
  at(expression);
}

// Gives -1, and fills `unknown` with all the indexes, if one of them is not known.
int Interpreter::locate_element(const Expression& element, const Value& container,
                                std::vector<Index>& unknown) {
  std::array<Real, max_element_rank> positions;
  const std::size_t rank = element.operands.size() - 1;
  for (std::size_t d = 0; d < rank; ++d) positions[d] = scalar(element.operands[d + 1]);
  at(element);
  const int offset = element_offset(container, std::span(positions).first(rank));
  for (std::size_t d = 0; offset < 0 && d < rank; ++d) unknown.push_back({Index::Form::single, positions[d]});
  return offset;
}

Real Interpreter::element(const Expression& expression) {
  std::optional<Value> temporary;
  const Value& container = borrow(expression.operands[0], temporary);
  std::vector<Index> unknown;
  const int offset = locate_element(expression, container, unknown);
  return offset >= 0 ? container[offset] : read(container, unknown).scalar();
}

Value Interpreter::indexed(const Expression& expression) {
  std::optional<Value> temporary;
  const Value& container = borrow(expression.operands[0], temporary);
  Scratch<Index> indexes(index_pool_);
  evaluate_indexes(expression, indexes);
  return read(container, indexes);
}

Value Interpreter::read(const Value& container, std::span<Index> indexes) const {
  std::optional<Value> entries = look_up_indexed(container, indexes);
  return entries ? std::move(*entries) : read_indexed(container, indexes, max_choices());
}

}  // namespace warpfrog::stan
