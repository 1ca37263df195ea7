#include "models/stan/observed/data_flow.hpp"

#include <algorithm>
#include <string_view>

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;
// A flag for each slot of the frame.
using Slots = std::vector<bool>;

std::vector<const Statement*> data_declarations(const Tree& tree) {
  std::vector<const Statement*> declarations;
  for (const Section section : {Section::data, Section::transformed_data}) {
    for (const Statement& item : tree[section]) {
      if (item.type) declarations.push_back(&item);
    }
  }
  return declarations;
}

Slots data_slots(const Tree& tree) {
  Slots slots(tree.frame_size);
  for (const Statement* item : data_declarations(tree)) slots[item->slot] = true;
  return slots;
}

void mark_variables(const Expression& expression, Slots& slots) {
  if (expression.op == Op::variable) slots[expression.slot] = true;
  for (const Expression& operand : expression.operands) mark_variables(operand, slots);
}

// Finds where the data in `sources` flows. It ignores the order of statements, so it may find too much.
class DataFlow {
 public:
  DataFlow(const Tree& tree, Slots sources) : holds_data_(std::move(sources)) {
    for (Slots before; before != holds_data_;) {
      before = holds_data_;
      plain.clear();
      for (const Section section :
           {Section::transformed_data, Section::transformed_parameters, Section::model}) {
        for (const Statement& item : tree[section]) visit(item, false, true);
      }
    }
  }

  std::set<const Statement*> plain, dependent;

 private:
  bool reads_data(const Expression& expression) const {
    return (expression.op == Op::variable && holds_data_[expression.slot]) ||
           std::ranges::any_of(expression.operands, [&](const Expression& x) { return reads_data(x); });
  }

  void taint(const Expression& target) {
    if (target.op != Op::tuple) {
      holds_data_[root_of(target).slot] = true;
      return;
    }
    for (const Expression& member : target.operands) taint(member);
  }

  void visit(const Statement& statement, bool is_steered, bool runs_once) {
    const bool reads = is_steered || std::ranges::any_of(statement.expressions,
                                                         [&](const Expression& x) { return reads_data(x); });
    if (reads && statement.form == Form::declare && !statement.expressions.empty()) {
      holds_data_[statement.slot] = true;
    }
    if (reads && statement.form == Form::assign) taint(statement.expressions[0]);
    if (!reads && runs_once && statement.form == Form::increment) plain.insert(&statement);
    if (reads && statement.form == Form::increment) dependent.insert(&statement);
    const bool is_loop = statement.form != Form::block && statement.form != Form::branch;
    for (const Statement& inner : statement.body) visit(inner, reads, runs_once && !is_loop);
  }

  Slots holds_data_;
};

bool reads_lag(const Expression& x, const std::vector<std::string>& names) {
  const bool is_lag = x.op == Op::element && std::ranges::count(names, root_of(x).name) > 0 &&
                      std::ranges::count(x.operands, Op::subtract, &Expression::op) > 0;
  return is_lag || std::ranges::any_of(x.operands, [&](const Expression& y) { return reads_lag(y, names); });
}

bool chooses_by_lag(const Expression& x, const std::vector<std::string>& names) {
  const bool chooses = x.op == Op::conditional || x.op == Op::logical_and || x.op == Op::logical_or;
  return (chooses && reads_lag(x.operands[0], names)) ||
         std::ranges::any_of(x.operands, [&](const Expression& y) { return chooses_by_lag(y, names); });
}

const Statement* first_branch_on_lag(const std::vector<Statement>& statements,
                                     const std::vector<std::string>& names) {
  for (const Statement& statement : statements) {
    const auto branches = [&](const Expression& x) {
      return statement.form == Statement::Form::branch ? reads_lag(x, names) : chooses_by_lag(x, names);
    };
    if (std::ranges::any_of(statement.expressions, branches)) return &statement;
    if (const Statement* inner = first_branch_on_lag(statement.body, names)) return inner;
  }
  return nullptr;
}

}  // namespace

const Statement* find_branch_on_lag(const Tree& tree, const std::vector<std::string>& names) {
  return first_branch_on_lag(tree[Section::transformed_data], names);
}

std::set<const Statement*> plain_increments(const Tree& tree) {
  return DataFlow(tree, data_slots(tree)).plain;
}

std::set<const Statement*> increments_about(const Tree& tree, const std::vector<std::string>& names) {
  Slots sources(tree.frame_size);
  for (const Statement* item : data_declarations(tree)) {
    if (std::ranges::count(names, item->name) == 0) continue;
    sources[item->slot] = true;
    if (!item->type->sizes.empty()) mark_variables(item->type->sizes[0], sources);
  }
  return DataFlow(tree, std::move(sources)).dependent;
}

}  // namespace warpfrog::stan
