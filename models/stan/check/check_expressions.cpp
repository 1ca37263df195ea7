#include <fmt/core.h>

#include <algorithm>

#include "models/stan/check/checker.hpp"

namespace warpfrog::stan {
namespace {

// The type that both promote to.
std::optional<Type> common_type(const Type& a, const Type& b) {
  if (promotes(a, b)) return b;
  if (promotes(b, a)) return a;
  if (a.members.empty() || a.members.size() != b.members.size() || a.array_rank != b.array_rank) return {};
  Type common = a;
  for (std::size_t i = 0; i < a.members.size(); ++i) {
    const std::optional<Type> member = common_type(a.members[i], b.members[i]);
    if (!member) return {};
    common.members[i] = *member;
  }
  return common;
}

bool is_single(const Expression& index) { return index.op != Op::range && index.type.array_rank == 0; }

bool has_only_single_indexes(const Expression& expression) {
  return (expression.op == Op::index || expression.op == Op::element) &&
         std::all_of(expression.operands.begin() + 1, expression.operands.end(), is_single);
}

// Sets the type and the form of an index whose operands are checked.
void complete_index(Expression& index) {
  const Type& container = index.operands[0].type;
  const auto drops = [&](int dimension) {
    return dimension + 1 < std::ssize(index.operands) && is_single(index.operands[dimension + 1]);
  };
  index.type = container;
  for (int dimension = 0; dimension < container.array_rank; ++dimension)
    index.type.array_rank -= drops(dimension);
  index.type.kind =
      indexed_kind(container.kind, drops(container.array_rank), drops(container.array_rank + 1));
  index.op =
      index.type.is_scalar() && index.operands.size() <= max_element_rank + 1 ? Op::element : Op::index;
}

}  // namespace

void Checker::expression(Expression& item) {
  number(item);
  switch (item.op) {
    case Op::number: item.constant = true; return;
    case Op::variable: return variable(item);
    case Op::call:
      if (!call(item)) source_.fail(item.place, fmt::format("'{}' returns nothing", item.name));
      return;
    case Op::logical_and:
    case Op::logical_or:
      for (Expression& operand : item.operands) condition(operand);
      item.type = {Kind::integer};
      return;
    case Op::conditional: return conditional(item);
    case Op::index: return index(item);
    case Op::range:
      for (Expression& end : item.operands) {
        if (end) expect(end, {Kind::integer}, "an end of a range");
      }
      return;
    case Op::member: return member(item);
    case Op::array: return array(item);
    case Op::row_vector: return row_vector(item);
    case Op::tuple:
      for (Expression& operand : item.operands) expression(operand);
      item.type = {Kind::tuple, 0, types_of(item.operands)};
      return;
    default: return;
  }
}

void Checker::expect(Expression& item, const Type& type, std::string_view what) {
  expression(item);
  convert(item, type, what);
}

void Checker::convert(Expression& item, const Type& type, std::string_view what) {
  if (item.type == type) return;
  const Place place = item.place;
  if (!promotes(item.type, type)) {
    source_.fail(place, fmt::format("{} must have type {}, but has type {}", what, to_string(type),
                                    to_string(item.type)));
  }
  item = make_expression(Op::promote, place, std::move(item));
  item.type = type;
  number(item);
}

// Older programs use reals as conditions.
void Checker::condition(Expression& item) {
  expression(item);
  if (!item.type.is_scalar()) convert(item, {Kind::integer}, "a condition");
}

void Checker::variable(Expression& variable) {
  const auto found = symbols_.find(variable.name);
  if (found == symbols_.end()) {
    const std::vector<std::string_view> names(names_.begin(), names_.end());
    std::string hint = suggestion(variable.name, names);
    if (hint.empty() && is_function(variable.name)) hint = "; the function of that name needs parentheses";
    if (variable.name == "lp__" || variable.name == "target") hint = "; use 'target +=' or 'target()'";
    source_.fail(variable.place, fmt::format("'{}' is not declared{}", variable.name, hint));
  }
  variable.type = found->second.type;
  variable.slot = found->second.slot;
}

void Checker::conditional(Expression& conditional) {
  Expression& yes = conditional.operands[1];
  Expression& no = conditional.operands[2];
  condition(conditional.operands[0]);
  expression(yes);
  expression(no);
  conditional.type = common_type(yes.type, no.type).value_or(yes.type);
  convert(yes, conditional.type, "the first choice");
  convert(no, conditional.type, "like the first choice, the second");
}

void Checker::index(Expression& index) {
  for (Expression& operand : index.operands) expression(operand);
  for (const Expression& position : std::span(index.operands).subspan(1)) {
    if (position.op != Op::range && (position.type.kind != Kind::integer || position.type.array_rank > 1)) {
      source_.fail(position.place,
                   fmt::format("an index must be an int, an array of ints or a range, but has type {}",
                               to_string(position.type)));
    }
  }
  const Type& container = index.operands[0].type;
  const int rank = container.array_rank + own_rank(container.kind);
  if (std::ssize(index.operands) - 1 > rank) {
    source_.fail(index.place, fmt::format("too many indexes: type {} takes {}", to_string(container), rank));
  }
  // `a[i][j]` is `a[i, j]`, which copies no row.
  if (has_only_single_indexes(index.operands[0])) {
    std::vector<Expression> operands = std::move(index.operands[0].operands);
    std::move(index.operands.begin() + 1, index.operands.end(), std::back_inserter(operands));
    index.operands = std::move(operands);
  }
  complete_index(index);
}

void Checker::member(Expression& member) {
  expression(member.operands[0]);
  const Type tuple = member.operands[0].type;
  if (tuple.array_rank > 0 || member.slot < 0 || member.slot >= std::ssize(tuple.members)) {
    source_.fail(member.place, fmt::format("type {} has no such member", to_string(tuple)));
  }
  member.type = tuple.members[member.slot];
  if (!has_only_single_indexes(member.operands[0])) return;
  // An array of tuples is stored as a tuple of arrays, so `a[i].2` is `a.2[i]`.
  Expression index = std::move(member.operands[0]);
  member.operands[0] = std::move(index.operands[0]);
  member.type.array_rank += member.operands[0].type.array_rank;
  index.operands[0] = std::move(member);
  complete_index(index);
  member = std::move(index);
}

void Checker::array(Expression& array) {
  if (array.operands.empty())
    source_.fail(array.place, "an array expression needs an element; try rep_array(0, 0)");
  for (Expression& entry : array.operands) expression(entry);
  array.type = array.operands[0].type;
  for (const Expression& entry : array.operands)
    array.type = common_type(array.type, entry.type).value_or(array.type);
  for (Expression& entry : array.operands) convert(entry, array.type, "like the others, this element");
  ++array.type.array_rank;
}

void Checker::row_vector(Expression& row) {
  for (Expression& entry : row.operands) expression(entry);
  const bool has_rows = !row.operands.empty() && row.operands[0].type == Type{Kind::row_vector};
  for (Expression& entry : row.operands) {
    convert(entry, {has_rows ? Kind::row_vector : Kind::real},
            has_rows ? "a row of a matrix" : "an element of a row");
  }
  row.type = {has_rows ? Kind::matrix : Kind::row_vector};
}

}  // namespace warpfrog::stan
