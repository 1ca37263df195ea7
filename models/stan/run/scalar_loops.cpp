// Finds the loops that the graph can keep as loops. No size in such a loop may depend on the round, and no
// index may either, unless it reads a table.
#include <algorithm>

#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

constexpr int max_calls = 4;

struct ScalarTest {
  const Statement& loop;
  // The frame is null unless the loop may read tables.
  const Slot* frame;
  // How many calls deep the test has gone. A function's variables are not the loop's.
  int calls = 0;

  bool is_steady(const Expression& x) const {
    return x.constant || (calls == 0 && x.op == Op::variable && x.slot < loop.slot &&
                          std::ranges::count(loop.carried, x.slot) == 0);
  }

  bool is_table(const Expression& x) const {
    if (frame == nullptr || x.op != Op::variable || !is_steady(x)) return false;
    return frame[x.slot].value.size() >= fewest_table_entries && frame[x.slot].value.is_known();
  }

  bool operator()(const Expression& x) const {
    const auto are_steady = [&] {
      return std::ranges::all_of(x.operands, [&](auto& y) { return is_steady(y); });
    };
    if (x.op == Op::element)
      return are_steady() ||
             (is_table(x.operands[0]) && std::ranges::all_of(std::span(x.operands).subspan(1), *this));
    if (!x.type.is_scalar() || x.op == Op::target) return false;
    // A built-in call that is the same in every round, such as the size of a table, is allowed.
    if (frame != nullptr && x.op == Op::call && x.callee.builtin != nullptr && are_steady()) return true;
    const Function* callee = x.callee.function;
    return (callee == nullptr || (calls < max_calls && ScalarTest{loop, frame, calls + 1}(*callee->body))) &&
           std::ranges::all_of(x.operands, *this);
  }

  bool operator()(const Statement& statement) const {
    return (!statement.type || statement.type->unsized().is_scalar()) && !statement.truncation &&
           std::ranges::all_of(statement.expressions, *this) && std::ranges::all_of(statement.body, *this);
  }
};

}  // namespace

// Outside a solver, a walk along a table is better unrolled: its rounds become the rows of one loop.
bool Interpreter::works_on_scalars(const Statement& loop) const {
  const ScalarTest test{loop, in_solver_ ? frame_ : nullptr};
  return loop.form == Statement::Form::while_loop ? test(loop) : test(loop.body[0]);
}

}  // namespace warpfrog::stan
