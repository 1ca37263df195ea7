// Runs a checked program over Reals: on known numbers it computes, and under a Graph::Scope it traces.
#pragma once

#include <atomic>
#include <deque>

#include "models/graph/graph.hpp"
#include "models/graph/limits.hpp"
#include "models/stan/data.hpp"
#include "models/stan/run/indexing.hpp"
#include "models/stan/run/journal.hpp"
#include "models/stan/run/listener.hpp"
#include "models/stan/run/scratch.hpp"
#include "models/stan/run/shapes.hpp"
#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

class Interpreter {
 public:
  enum class Purpose { data, density, outputs };

  struct Setting {
    const Source& source;
    const Tree& tree;
    Purpose purpose;
    // Set once a traced log density has a `print`.
    std::atomic<bool>& prints;
    RandomSource random = {};
  };

  // A callback for each leaf of a declaration (the variable, or a member of its tuple), with sizes and name.
  using MakeLeaf = std::function<Value(const DeclaredType&, std::vector<int> dims, const std::string& name)>;

  // `variables` are the first slots. It traces into the graph that is current now, if there is one.
  Interpreter(const Setting& setting, std::span<const Value> variables);

  // A callback that returns the elements of a parameter or tuple member, given its constraint and shape.
  using MakeParameter =
      std::function<std::vector<Real>(const Constraint&, const Value&, const std::string& name)>;

  // declarations.cpp. Errors thrown by these functions carry their place in the source.
  void read_data(const Data& data);
  void read_parameters(std::span<const Real> point);
  // Unconstrains the parameters that `values` names, and writes them to `point`.
  void read_parameters(const Data& values, std::span<double> point);
  void set_parameters(const MakeParameter& make);
  void run(Section section);
  // Calls `visit` on each leaf of each variable that the section declares.
  void measure(Section section, const MakeLeaf& visit);

  void report_to(DataListener* listener) { data_listener_ = listener; }
  void report_to(DensityListener& listener);
  // Shows the section's variables to the listener of data.
  void settle(Section section);

  // Makes a call without reporting it to the density's listener. Calls nested in it are still reported.
  Value apply(Callee callee, std::span<const Value> arguments, const Expression& call);
  // Gives `add` the terms of a truncated `~` statement.
  void add_truncated(const Statement& statement, std::span<const Value> arguments, Bounds bounds,
                     const std::function<void(Real)>& add);

  // From now on `run` passes over what cannot be traced, so that it finds errors but no results.
  void start_dry_run() { is_dry_run_ = true; }

  const Value& variable(int slot) const { return globals_[slot].value; }
  double total() const { return total_; }

 private:
  // The paths that have left by `break`, by `continue` or by `return`.
  struct Exit {
    int count = 0;
    Real condition = 0;
  };

  struct Exits {
    Exit broken, continued;
  };

  struct Returned : Exit {
    Value value;
  };

  struct Fork {
    Real condition;
    Journal::Mark mark;
  };

  struct Call {
    const Function* function;
    Place place;
    Site context;
  };

  // A built-in `_lcdf` or `_lccdf` of scalars, with what it takes to compute the other tail.
  struct TailCall {
    Real value;
    const Expression* call = nullptr;
    std::vector<Value> arguments = {};
  };

  // slices.cpp
  class Rows;

  // One value of a type that is not a tuple: a whole variable, or one member of one entry of it.
  struct Part;

  // interpreter.cpp
  void at(const Node& node, const Expression* operation) {
    place_ = node.place;
    operation_ = operation;
    ++steps_;
    if (graph_ != nullptr) graph_->set_site(context_ + node.id);
  }
  void at(const Node& node) { at(node, nullptr); }
  void at(const Expression& expression) { at(expression, &expression); }
  void with_places(const std::function<void()>& work);
  std::string describe(std::string_view cause) const;
  [[noreturn]] void exceed_limit(const std::string& cause) const;
  // Refuses `what` for taking more than `limit` steps, unless the user has lifted these limits.
  void limit_steps(std::string_view what, double limit) const;
  // The interpreter goes through about four elements in the time of one scalar operation.
  void count_elements(const Value& value) { steps_ += value.size() / 4; }
  double steps_since(std::int64_t start) const { return static_cast<double>(steps_ - start); }
  Real condition() const { return graph_ != nullptr ? graph_->condition() : 1; }
  bool is_certain() const { return condition().is_known(); }
  void set_condition(Real condition) {
    if (graph_ != nullptr) graph_->set_condition(condition);
  }
  void add_term(Real term, const Statement* statement = nullptr);
  Real target();
  int max_choices() const;
  std::string message(const Statement& statement);
  void print(const Statement& statement);

  // evaluate.cpp
  Real scalar(const Expression& expression);
  Real arithmetic(const Expression& expression);
  Real truth(const Expression& expression);
  Value value(const Expression& expression);
  // Returns a reference to the variable if possible, and otherwise evaluates into `temporary`.
  const Value& borrow(const Expression& expression, std::optional<Value>& temporary);
  void evaluate_operands(const Expression& expression, std::vector<Value>& values);
  Value compose(const Expression& expression);
  void evaluate_indexes(const Expression& expression, std::vector<Index>& indexes);
  int locate_element(const Expression& element, const Value& container, std::vector<Index>& unknown);
  Real element(const Expression& expression);
  Value indexed(const Expression& expression);
  Value read(const Value& container, std::span<Index> indexes) const;

  // tails.cpp
  TailCall tail_call(const Expression& expression);
  Real tail_difference(const Expression& call);

  // shapes.cpp
  Real shape(const Expression& integer, const Expression* container);
  // Returns the UnknownShape that `work` threw, if any, after putting the trace back as it was.
  template <class Work>
  std::optional<UnknownShape> try_shapes(Work work);
  Value scalar_call(const Expression& call);
  bool execute_in_turn(std::span<const Statement> statements);
  bool execute_simple(const Statement& statement);
  void initialize(const Statement& declaration);
  bool for_each_value(const Node& node, const UnknownShape& unknown, const std::function<bool()>& path);
  Interval interval_of(Real integer);
  int largest_size(const Expression* container) const;

  // slices.cpp
  std::optional<Value> reduce_rows(const Expression& call);

  // calls.cpp
  Value call(const Expression& call);
  Value invoke(Callee callee, std::span<const Value> arguments, const Expression& call);
  Value invoke(const Function& function, std::span<const Value> arguments, const Expression& call);
  Site enter(const Function& function, const Expression& call);

  // execute.cpp. A statement gives false if no path reaches its end.
  bool execute(const Statement& statement) {
    return is_dry_run_ ? execute_or_skip(statement) : perform(statement);
  }
  bool perform(const Statement& statement);
  bool perform_simple(const Statement& statement);
  void declare(const Statement& declaration);
  void assign(const Statement& assignment);
  void assign(const Expression& target, Value value);
  void assign_indexed(Value& container, std::span<Index> indexes, const Value& value);
  void store(Slot& slot, int offset, Real element);
  void replace(Slot& slot, std::span<const Real> elements);
  void increment(const Statement& statement);

  // control_flow.cpp
  template <class Path>
  bool attempt(Real outer, Path path);
  template <class Path>
  bool attempt_side(Real outer, Real choice, Path path);
  Fork fork() const { return {condition(), journal_.mark()}; }
  int count_exits() const { return exits_.broken.count + exits_.continued.count + returned_.count; }
  bool leave(Exit& exit);
  bool return_value(const Statement& statement);
  void run_body(const Function& function);
  void rejoin(const Fork& fork, const Exit& exit, bool reached_end, bool has_all_paths);
  bool branch(const Statement& branch);
  // Traces `side(true)` where `choice` holds and `side(false)` elsewhere, and merges them.
  bool diverge(const Node& node, Real choice, const std::function<bool(bool)>& side,
               Journal::Select merge = select);
  Value conditional(const Expression& conditional);
  Real short_circuit(const Expression& operation);
  template <class Advance>
  bool loop(const Statement& loop, double rounds, Advance advance);
  bool for_range(const Statement& loop);
  bool for_each(const Statement& loop);
  bool while_loop(const Statement& loop);
  // `test` says whether there is another round.
  using Test = std::function<Real()>;
  bool may_iterate() const {
    return graph_ != nullptr && (setting_.purpose == Purpose::density || in_solver_);
  }
  bool works_on_scalars(const Statement& loop) const;
  bool open_loop(const Statement& loop, const Test& test, bool may_count);
  void iterate_loop(const Statement& loop, const Test& test, Real goes_on);
  std::vector<Real> trace_round(const Statement& loop, const Test& test, std::optional<Kind>& returns);

  // dry_run.cpp
  bool execute_or_skip(const Statement& statement);

  // truncation.cpp
  void truncated(const Statement& statement);

  // solvers.cpp
  Value special(const Expression& call);

  // declarations.cpp
  void evaluate_sizes(const DeclaredType& type, std::vector<int>& dims);
  Value build(const DeclaredType& type, std::vector<int> dims, const std::string& name,
              const MakeLeaf& make_leaf);
  Value blank(const DeclaredType& type);
  Constraint constraint(const DeclaredType& type);
  void for_each_part(const Statement& declaration, const std::function<void(const Part&)>& visit);
  void check_constraints(const Statement& declaration);
  void for_each_parameter(const std::function<void(const Statement&, const Part&, int first)>& visit);
  void constrain_part(const Statement& declaration, const Part& part, const Constraint& constraint,
                      std::span<const Real> free);

  Setting setting_;
  DataListener* data_listener_ = nullptr;
  DensityListener* listener_ = nullptr;
  Graph* graph_ = Graph::current();
  std::vector<Slot> globals_;
  Slot* frame_;
  Journal journal_;
  Exits exits_;
  Returned returned_;
  double total_ = 0;
  // A loop of unknown length is being traced.
  bool iterating_ = false;
  // The function of a solver is being traced.
  bool in_solver_ = false;
  bool is_dry_run_ = false;
  // The statement at hand is being run on known numbers, so that a `print` can write.
  bool is_running_ = graph_ == nullptr;
  // Unlike `graph_`, this ignores the graph that a solver makes for itself.
  bool is_tracing_ = graph_ != nullptr;
  Section section_ = Section::functions;
  std::vector<Pin> pins_;
  // The last few tail calls, kept because a variable may hold one until `log_diff_exp` reads it.
  std::deque<TailCall> tail_calls_;

  // An exception does not unwind these, so they still say where it was thrown.
  Place place_ = 0;
  const Expression* operation_ = nullptr;
  std::vector<Call> calls_;

  Site context_ = 0;
  std::uintptr_t stack_base_;
  std::int64_t steps_ = 0, deep_call_start_ = 0;
  // The product of the lengths of the `for` loops that are under way.
  double repeats_ = 1;
  // The comparison that the innermost `while` loop tests, and how far apart its sides last were.
  struct {
    const Expression* comparison = nullptr;
    double gap = 0;
  } tested_;
  Scratch<Value>::Pool value_pool_;
  Scratch<Index>::Pool index_pool_;
  Scratch<Slot>::Pool frame_pool_;
};

}  // namespace warpfrog::stan
