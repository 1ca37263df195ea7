#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

// `path` is a variable or a member of one, and `variable` its value.
Value& part_of(Value& variable, const Expression& path) {
  return path.op == Op::member ? part_of(variable, path.operands[0]).mutable_members()[path.slot] : variable;
}

void overwrite(Value& target, Value value) {
  require_assignable(target, value);
  if (target.kind() == Kind::tuple) {
    for (std::size_t m = 0; m < value.members().size(); ++m)
      overwrite(target.mutable_members()[m], value.members()[m]);
  } else if (value.size() > 0) {
    target = std::move(value);
  }
}

}  // namespace

bool Interpreter::perform(const Statement& statement) {
  switch (statement.form) {
    case Form::block: return execute_in_turn(statement.body);
    case Form::declare:
      declare(statement);
      count_elements(frame_[statement.slot].value);
      break;
    case Form::assign:
    case Form::increment:
    case Form::tilde:
    case Form::call:
    case Form::return_value: return graph_ != nullptr ? execute_simple(statement) : perform_simple(statement);
    case Form::print: print(statement); break;
    case Form::branch: return branch(statement);
    case Form::while_loop: return while_loop(statement);
    case Form::for_range: return for_range(statement);
    case Form::for_each: return for_each(statement);
    case Form::break_loop: return leave(exits_.broken);
    case Form::continue_loop: return leave(exits_.continued);
    case Form::reject: throw DomainError(message(statement));
    case Form::fatal_error: throw UserError(message(statement));
  }
  return true;
}

// Runs a statement that contains no other statements.
bool Interpreter::perform_simple(const Statement& statement) {
  switch (statement.form) {
    case Form::return_value: return return_value(statement);
    case Form::assign: assign(statement); break;
    case Form::call: call(statement.expressions[0]); break;
    default: increment(statement);
  }
  return true;
}

void Interpreter::declare(const Statement& declaration) {
  const DeclaredType& type = *declaration.type;
  Slot& slot = frame_[declaration.slot];
  at(declaration);
  if (declaration.expressions.empty()) return journal_.declare(slot, blank(type));
  std::vector<int> dims;
  evaluate_sizes(type, dims);
  Value initial = value(declaration.expressions[0]);
  at(declaration);
  if (!declaration.may_resize || element_count(dims) > 0) require_assignable(dims, initial);
  if (type.kind != Kind::tuple && initial.size() > 0) return journal_.declare(slot, std::move(initial));
  journal_.declare(slot, blank(type));
  overwrite(slot.value, std::move(initial));
}

void Interpreter::assign(const Statement& assignment) {
  const Expression& target = assignment.expressions[0];
  const Expression& source = assignment.expressions[1];
  if (target.op == Op::variable && target.type.is_scalar())
    return store(frame_[target.slot], 0, scalar(source));
  if (assignment.may_resize && frame_[target.slot].value.size() == 0) {
    Value resized = value(source);
    at(assignment);
    if (is_certain() && !iterating_) {
      frame_[target.slot].value = std::move(resized);
    } else if (!same_sizes(frame_[target.slot].value, resized)) {
      throw Untraceable("an empty variable takes another size under a condition on a parameter");
    }
    return;
  }
  if (target.op != Op::element || target.operands[0].op != Op::variable) return assign(target, value(source));

  const Real element = scalar(source);
  Slot& slot = frame_[target.operands[0].slot];
  std::vector<Index> unknown;
  const int offset = locate_element(target, slot.value, unknown);
  if (offset >= 0) return store(slot, offset, element);
  write_indexed(slot.value, unknown, element, max_choices(), [&](int to, Real x) { store(slot, to, x); });
}

void Interpreter::assign(const Expression& target, Value value) {
  count_elements(value);
  if (target.op == Op::tuple) {
    for (std::size_t m = 0; m < target.operands.size(); ++m) assign(target.operands[m], value.members()[m]);
    return;
  }
  Slot& slot = frame_[root_of(target).slot];
  const bool is_indexed = target.op == Op::index || target.op == Op::element;
  Scratch<Index> indexes(index_pool_);
  if (is_indexed) evaluate_indexes(target, indexes);
  at(target);
  if (is_indexed && slot.value.kind() != Kind::tuple) {
    return write_indexed(slot.value, indexes, value, max_choices(),
                         [&](int to, Real x) { store(slot, to, x); });
  }
  // The journal finds what changed by comparing the variable with a copy.
  std::optional<Value> copy;
  Value& variable = is_certain() ? slot.value : copy.emplace(slot.value);
  if (is_indexed) {
    assign_indexed(part_of(variable, target.operands[0]), indexes, value);
  } else {
    overwrite(part_of(variable, target), std::move(value));
  }
  if (!copy) return;
  std::vector<Real> elements;
  append_elements(*copy, elements);
  replace(slot, elements);
}

void Interpreter::assign_indexed(Value& container, std::span<Index> indexes, const Value& value) {
  if (container.kind() != Kind::tuple) {
    return write_indexed(container, indexes, value, max_choices(),
                         [&](int to, Real x) { element_at(container, to) = x; });
  }
  for (std::size_t m = 0; m < value.members().size(); ++m) {
    assign_indexed(container.mutable_members()[m], indexes, value.members()[m]);
  }
}

void Interpreter::store(Slot& slot, int offset, Real element) {
  if (is_certain()) {
    element_at(slot.value, offset) = element;
  } else {
    journal_.write(slot, offset, element, condition());
  }
}

void Interpreter::replace(Slot& slot, std::span<const Real> elements) {
  for (int offset = 0; offset < std::ssize(elements); ++offset) store(slot, offset, elements[offset]);
}

void Interpreter::increment(const Statement& statement) {
  if (statement.truncation) return truncated(statement);
  const Value amount = value(statement.expressions[0]);
  at(statement);
  add_term(amount.is_scalar() ? amount.scalar() : sum(amount.elements()), &statement);
}

}  // namespace warpfrog::stan
