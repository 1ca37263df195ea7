#include "models/stan/syntax/tree.hpp"

#include <algorithm>

namespace warpfrog::stan {

bool DeclaredType::is_constrained() const {
  return form != Constraint::Form::elementwise || lower || upper || offset || multiplier ||
         std::ranges::any_of(members, &DeclaredType::is_constrained);
}

Type DeclaredType::unsized() const {
  Type type{kind, array_rank};
  for (const DeclaredType& member : members) type.members.push_back(member.unsized());
  return type;
}

Expression make_expression(Op op, Place place, std::vector<Expression> operands) {
  Expression expression;
  expression.op = op;
  expression.place = place;
  for (const Expression& operand : operands)
    expression.height = std::max(expression.height, operand.height + 1);
  expression.operands = std::move(operands);
  return expression;
}

const Expression& root_of(const Expression& expression) {
  const Expression* part = &expression;
  while (part->op == Op::index || part->op == Op::element || part->op == Op::member)
    part = &part->operands[0];
  return *part;
}

Kind indexed_kind(Kind kind, bool drops_first, bool drops_second) {
  if (kind != Kind::matrix) return own_rank(kind) == 1 && drops_first ? Kind::real : kind;
  if (drops_first) return drops_second ? Kind::real : Kind::row_vector;
  return drops_second ? Kind::vector : Kind::matrix;
}

}  // namespace warpfrog::stan
