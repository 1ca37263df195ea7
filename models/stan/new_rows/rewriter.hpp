// The rewritten program runs the fitted rows beside the new ones: each variable has a second slot, for its
// fitted value. Where a statistic meets a row, it is read from there. Dead statements are then removed, which
// leaves of the fitted run only what those statistics need.
#pragma once

#include <deque>
#include <set>

#include "models/stan/checked.hpp"
#include "models/stan/new_rows/dependence.hpp"
#include "models/stan/new_rows/new_rows.hpp"
#include "models/stan/new_rows/probe.hpp"

namespace warpfrog::stan {

class Liveness;

// A Stan name cannot contain a space, so this prefix never clashes with the program's names.
inline constexpr std::string_view fitted_prefix = "fitted ";

class Rewriter {
 public:
  // `functions` takes the copies of user functions that need fitted values, and must outlive the result.
  Rewriter(const Program::Checked& program, const NewRows& rows, std::deque<Function>& functions)
      : source_(program.source), tree_(program.tree), rows_(rows), functions_(functions) {}

  // Gives the new blocks, whose callees point into the program's functions. Fills all of `result` but its
  // program.
  Tree rewrite(RowProgram& result);

 private:
  using Block = std::vector<Statement>;
  using Cause = Hindrance::Kind;

  // An expression for the new rows, and the same for the fitted rows.
  struct Term {
    Expression fresh, fitted;
    Dependence on;
  };

  struct Variable {
    Dependence on = {};
    // The variable's declaration has a size that counts rows.
    bool has_declared_rows = false;
    // Its new and fitted values are always equal, so it has one slot.
    bool is_shared = false;
    // The variable is held at its fitted value, so it is read from its fitted slot.
    bool is_held = false;
    bool is_outcome = false;
    // Why the variable cannot be read: one row was treated apart, or its value is left from the row before.
    Hindrance start = {};
    // The last assignment to the variable, or the loop over rows that contains that assignment.
    const Statement* writer = nullptr;

    bool operator==(const Variable&) const = default;
  };

  struct Frame {
    // The number of function parameters. They keep the first slots, and their fitted values take the next.
    int parameters = 0;
    std::vector<Variable> variables = {};
    Dependence returned = {};
    // The loops below this depth belong to callers.
    std::size_t first_loop = 0;
  };

  struct Loop {
    const Statement* statement;
    // The axis whose new rows the loop runs over. Any other loop runs once, for new and fitted rows together.
    int axis = no_axis;
    // The axis of the rows that its body was found to pick one by one.
    int picked_axis = no_axis;
    // Its counter is itself the number of the row that it picks, as in `y[t]`.
    bool counts_rows = false;
    bool is_over_fitted_rows = false;
    // The dependences of the conditions under which an iteration is left early.
    Dependence jumps = {};
    // The slots that the loop reads as an earlier iteration left them.
    std::set<int> accumulators = {};
    // The slots whose rows it assigns to, with the index of the row.
    std::vector<std::pair<int, const Expression*>> written_rows = {};
  };

  // The index of one dimension. A range may lack either end.
  struct Pick {
    enum class Form { single, range, counted_range, list };

    Form form = Form::range;
    Term* first = nullptr;
    // The end of a range, or its length.
    Term* last = nullptr;
  };

  // slots.cpp
  int fresh_slot(int slot) const { return slot < frame_.parameters ? slot : 2 * slot + 1; }
  int fitted_slot(int slot) const;
  bool is_fitted_slot(int slot) const;
  Expression renamed(Expression expression, bool is_fitted) const;
  DeclaredType renamed(DeclaredType type, bool is_fitted) const;
  void rename_loop(Statement& loop) const;
  Statement fitted_run(const Statement& statement) const;
  Statement restore(const Expression& variable);
  static Statement without_parts(const Statement& statement);
  static Statement assignment(const Node& node, Expression target, Expression value);

  // expressions.cpp
  Term term(const Expression& expression);
  std::vector<Term> operands(const Expression& expression);
  Term read(const Expression& variable);
  Term combine(const Expression& expression, std::vector<Term> parts);
  Term assemble(const Expression& expression, std::vector<Term> parts, Dependence on);
  Term reduced(Term whole);
  void keep_fitted(Term& term);
  void keep_beside_rows(Term& term);
  void use_as_number(Term& term) const;
  Hindrance hindrance(Cause kind, int axis, Place place, std::string cause) const;
  [[noreturn]] void refuse(const Hindrance& hindrance) const;

  // indexes.cpp
  Term indexed(const Expression& expression);
  std::vector<Pick> picks_of(const Expression& expression, std::deque<Term>& indexes);
  Term with_indexes(const Expression& expression, Term container, std::deque<Term> indexes, Dependence on);
  std::optional<Term> sliced(const Expression& call, std::vector<Term>& parts);
  Dependence pick(Term& container, std::vector<Pick> picks, Place place);
  void pick_entries(const Dependence& container, Term& index, bool is_single, Dependence& result);
  void pick_row(Term& container, Term& index, Place place, Dependence& result);
  bool pick_rows(int axis, const Pick& pick, Place place, Dependence& result);
  bool is_recurrence(const Expression& element) const;

  // calls.cpp
  Term call(const Expression& call);
  Term builtin(const Expression& call, std::vector<Term> parts);
  RowEffect find_effect(const Expression& call, int axis, std::vector<Term>& parts);
  std::optional<Term> extended_linearly(const Expression& call, const Expression& fitted_result);
  Term user_call(const Expression& call, std::vector<Term> parts);
  Term special(const Expression& call);
  Dependence follow(const Function& function, std::span<const Term> arguments, const Function*& rewritten);

  // statements.cpp
  void statement(const Statement& statement, Block& out);
  Statement as_block(const Statement& statement);
  void declare(const Statement& declaration, Block& out);
  DeclaredType declared_type(DeclaredType type, Dependence& on, int first_dim);

  void increment(const Statement& statement, Block& out);
  void branch(const Statement& statement, Block& out);
  void leave(const Statement& statement, Block& out);
  void join_variables(const std::vector<Variable>& others);
  bool lags_outcome(const Statement& statement) const;

  // assignments.cpp
  void assign(const Statement& statement, const Expression& target, const Expression& source, Block& out);
  void assign_members(const Statement& statement, const Expression& target, const Expression& source,
                      Block& out);
  Term assigned_place(const Expression& target, const Expression& source, bool& is_fixed_row);
  Term assigned_value(const Expression& source, const Variable& variable);
  Dependence after_assignment(const Expression& target, const Expression& source, const Dependence& place,
                              const Dependence& value) const;
  bool skips_rows(const Expression& target) const;

  // loops.cpp
  void loop(const Statement& statement, Block& out);
  Statement run_loop(const Statement& statement);
  Dependence loop_header(const Statement& statement, Statement& result);
  void carry_over();
  void finish_rows(const Loop& loop, Block& out);
  unsigned active_axes() const;
  // The depth of the innermost loop over rows that assigns to the slot, if any.
  std::optional<std::size_t> carrier(int slot) const;

  // new_rows.cpp
  void declare_data(const Statement& declaration, Block& out);
  void finish_section(Section section, const Liveness& density, RowProgram& result);
  void finish_output(const Statement& declaration, RowProgram& result);
  void remove_dead(Tree& tree, RowProgram& result) const;

  const Source& source_;
  const Tree& tree_;
  const NewRows& rows_;
  std::deque<Function>& functions_;

  Section section_ = Section::data;
  Frame frame_;
  std::vector<Loop> loops_;
  std::vector<const Function*> calls_;
  // The dependences of the conditions under which the current statement runs.
  Dependence control_;
  // The statement is about one row with a fixed number, as `y[1] ~ normal(x[1], 1)` is.
  bool is_about_fixed_row_ = false;
  bool has_read_fixed_row_ = false;
  // In the test of a `while` loop, a comparison with the number of rows says where they end.
  bool is_loop_test_ = false;

  // How often a fitted value has been read, and how many expressions have been visited.
  long fitted_reads_ = 0, visits_ = 0;
  // The slots of the outputs that are wanted.
  std::vector<int> results_;
  // These give outputs their fitted values. They come after the search for dead statements, in which they
  // would keep alive the computation on the new rows.
  Block last_statements_;
};

}  // namespace warpfrog::stan
