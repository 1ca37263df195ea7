#include "models/stan/observed/plain_increments.hpp"

#include <algorithm>

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

// Ignores the order of statements, so it errs towards finding data.
class DataFlow {
 public:
  explicit DataFlow(const Tree& tree) : holds_data_(tree.frame_size) {
    for (const Section section : {Section::data, Section::transformed_data}) {
      for (const Statement& item : tree[section]) {
        if (item.type) holds_data_[item.slot] = true;
      }
    }
    for (std::vector<bool> before; before != holds_data_;) {
      before = holds_data_;
      plain.clear();
      for (const Section section : {Section::transformed_parameters, Section::model}) {
        for (const Statement& item : tree[section]) visit(item, false, true);
      }
    }
  }

  std::set<const Statement*> plain;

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
    const bool is_loop = statement.form != Form::block && statement.form != Form::branch;
    for (const Statement& inner : statement.body) visit(inner, reads, runs_once && !is_loop);
  }

  std::vector<bool> holds_data_;
};

}  // namespace

std::set<const Statement*> plain_increments(const Tree& tree) { return DataFlow(tree).plain; }

}  // namespace warpfrog::stan
