// Branches, loops and returns. Where a condition is not known, every path is traced under the graph's
// condition, and the paths are merged where they meet.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>

#include "host/support/stop.hpp"
#include "models/graph/checks.hpp"
#include "models/graph/solvers.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

// A `while` loop that some paths have left is unrolled this far, in case it ends on a known count.
constexpr int max_unrolled_rounds = 128;
// A loop that walks along a container is unrolled further, since an unknown index would cost every element.
constexpr int max_walking_rounds = 1 << 14;
// The function of a solver is compiled as straight-line code, so a longer `for` loop there stays a loop.
constexpr int max_rounds_in_solver = 512;
constexpr std::size_t max_loop_state = 4096;
// Every endless recursion passes this depth, and ordinary programs do no long work there.
constexpr std::size_t deep_calls = 8;
constexpr int steps_per_call = 10;  // the cost of making a call's frame
// By this round a loop's pace shows how large it will make the graph, well before that fills the memory.
constexpr double telling_round = 1 << 20;

// This error adds no requirement, because each of the paths has added its own already.
class AllPathsFail : public DomainError {
 public:
  AllPathsFail() : DomainError("every way through this branch is rejected") {}
};

const Expression* first_conjunct(const Expression& test) {
  return test.op == Op::logical_and ? first_conjunct(test.operands[0]) : &test;
}

}  // namespace

// An error on a path that is narrower than `outer` ends only that path. The points that take the path are
// rejected or, if the error is a fault in the program, a chain that takes it is stopped.
template <class Path>
bool Interpreter::attempt(Real outer, Path path) {
  const std::size_t depth = calls_.size();
  try {
    return path();
  } catch (const Untraceable&) {
    throw;
  } catch (const FatalError&) {
    throw;
  } catch (const UserError& error) {
    if (is_certain() || identical(condition(), outer)) throw;
    if (dynamic_cast<const DomainError*>(&error) == nullptr) {
      checks::stop_unless(0);
    } else if (dynamic_cast<const AllPathsFail*>(&error) == nullptr) {
      graph_->add_requirement(0);
    }
    calls_.resize(depth);
    return false;
  }
}

template <class Path>
bool Interpreter::attempt_side(Real outer, Real choice, Path path) {
  set_condition(outer && choice);
  return attempt(outer, path);
}

bool Interpreter::leave(Exit& exit) {
  exit.condition = exit.count++ == 0 ? condition() : exit.condition || condition();
  return false;
}

bool Interpreter::return_value(const Statement& statement) {
  if (!statement.expressions.empty()) {
    Value result = value(statement.expressions[0]);
    at(statement);
    returned_.value = returned_.count == 0 ? std::move(result) : select(condition(), result, returned_.value);
  }
  return leave(returned_);
}

void Interpreter::run_body(const Function& function) {
  throw_if_stopped();
  steps_ += steps_per_call;
  if (calls_.size() <= deep_calls) deep_call_start_ = steps_;
  if (steps_since(deep_call_start_) > limits().blind_steps)
    limit_steps("this recursion has taken", limits().blind_steps);
  const Fork start = fork();
  attempt(start.condition, [&] {
    if (!execute(*function.body) || !function.result) return false;
    at(*function.body);
    throw UserError(fmt::format("'{}' ended without returning a value", function.name));
  });
  set_condition(start.condition);
  journal_.forget(start.mark);
}

// Merges the paths that took `exit` since the fork with the current path.
void Interpreter::rejoin(const Fork& fork, const Exit& exit, bool reached_end, bool has_all_paths) {
  if (!is_certain() && (reached_end || exit.count > 1 || !identical(condition(), fork.condition))) {
    journal_.join(fork.mark, fork.condition);
  }
  set_condition(has_all_paths ? fork.condition
                : reached_end ? condition() || exit.condition
                              : exit.condition);
  if (is_certain()) journal_.forget(fork.mark);
}

bool Interpreter::branch(const Statement& branch) {
  const Real choice = truth(branch.expressions[0]);
  const auto side = [&](bool holds) {
    return holds ? execute(branch.body[0]) : branch.body.size() < 2 || execute(branch.body[1]);
  };
  return choice.is_known() ? side(choice.value() != 0) : diverge(branch, choice, side);
}

bool Interpreter::diverge(const Node& node, Real choice, const std::function<bool(bool)>& side,
                          Journal::Select merge) {
  struct Side {
    bool reached_end;
    Real condition;
    Journal::Changes changes;
  };
  const Fork start = fork();
  const int exits = count_exits();
  const auto trace_side = [&](bool holds) {
    const Journal::Mark mark = journal_.mark();
    at(node);
    const bool reached_end =
        attempt_side(start.condition, holds ? choice : !choice, [&] { return side(holds); });
    return Side{reached_end, condition(), journal_.undo(mark)};
  };
  const Side yes = trace_side(true), no = trace_side(false);

  at(node);
  const bool has_all_paths = count_exits() == exits;
  if (yes.reached_end && no.reached_end) {
    Journal::merge(choice, yes.changes, no.changes, merge);
    set_condition(has_all_paths ? start.condition : yes.condition || no.condition);
  } else if (yes.reached_end || no.reached_end) {
    const Side& survivor = yes.reached_end ? yes : no;
    Journal::apply(survivor.changes);
    set_condition(has_all_paths ? start.condition : survivor.condition);
  } else if (has_all_paths) {
    set_condition(start.condition);
    throw AllPathsFail();
  }
  if (is_certain()) journal_.forget(start.mark);
  return yes.reached_end || no.reached_end;
}

Value Interpreter::conditional(const Expression& conditional) {
  const Real choice = truth(conditional.operands[0]);
  if (choice.is_known()) return value(conditional.operands[choice.value() != 0 ? 1 : 2]);
  const Real outer = condition();
  std::optional<Value> yes, no;
  at(conditional);
  attempt_side(outer, choice, [&] { return (yes = value(conditional.operands[1])).has_value(); });
  at(conditional);
  attempt_side(outer, !choice, [&] { return (no = value(conditional.operands[2])).has_value(); });
  set_condition(outer);
  at(conditional);
  if (!yes && !no) throw AllPathsFail();
  return yes && no ? select(choice, *yes, *no) : yes ? *yes : *no;
}

Real Interpreter::short_circuit(const Expression& operation) {
  const bool is_and = operation.op == Op::logical_and;
  const Real left = truth(operation.operands[0]);
  if (left.is_known()) return (left.value() != 0) == is_and ? truth(operation.operands[1]) : left;
  const Real outer = condition();
  Real right = 0;
  at(operation);
  attempt_side(outer, is_and ? left : !left, [&] {
    right = truth(operation.operands[1]);
    return true;
  });
  set_condition(outer);
  at(operation);
  return is_and ? left && right : left || right;
}

// `advance` prepares a round, and gives false if there is none. `rounds` is 0 where it is not known.
template <class Advance>
bool Interpreter::loop(const Statement& loop, double rounds, Advance advance) {
  const auto traced = [&] {
    return graph_ ? static_cast<double>(graph_->terms().size()) + graph_->size() : 0;
  };
  const double traced_before = traced();
  const std::int64_t first_step = steps_;
  const Override repeats(repeats_, repeats_ * std::max(rounds, 1.0));
  double done = 0;
  const Override outer_exits(exits_, {});
  const Fork start = fork();
  const int returns = returned_.count;
  bool reached_end = true;
  for (bool has_round = true; has_round && reached_end;) {
    throw_if_stopped();
    at(loop);
    const double steps = steps_since(first_step);
    if (rounds > 0 && steps > limits().blind_steps && steps * repeats_ > limits().loop_steps * done)
      limit_steps("this loop, with those around it, would take", limits().loop_steps);
    if (++done == telling_round && (traced() - traced_before) * rounds > 2.0 * limits().operations * done)
      exceed_limit(fmt::format("this loop traces too many operations: the limit is {}", limits().operations));
    const Fork round = fork();
    const int exits = count_exits();
    reached_end = attempt(start.condition, [&] { return !(has_round = advance()) || execute(loop.body[0]); });
    if (exits_.continued.count == 0) continue;
    const Exit continued = std::exchange(exits_.continued, {});
    at(loop);
    rejoin(round, continued, reached_end, count_exits() == exits);
    reached_end = true;
  }
  if (exits_.broken.count == 0) return reached_end;
  at(loop);
  rejoin(start, exits_.broken, reached_end, returned_.count == returns);
  return true;
}

bool Interpreter::for_range(const Statement& statement) {
  const Real from = scalar(statement.expressions[0]), to = scalar(statement.expressions[1]);
  Slot& counter = frame_[statement.slot];
  const auto advance = [&] {
    at(statement);
    store(counter, 0, counter.value.scalar() + Real::data(1));
    return counter.value.scalar() <= to;
  };
  if (!from.is_known() || !to.is_known()) {
    at(statement);
    if (!may_iterate()) throw Untraceable("the length of this loop differs by draw");
    journal_.declare(counter, {from - Real::data(1), Kind::integer});
    return open_loop(statement, advance, false);
  }
  const Real outer = condition();
  auto next = static_cast<long>(from.value());
  const auto last = static_cast<long>(to.value());
  bool is_candidate = may_iterate();
  return loop(statement, to.value() - from.value() + 1, [&] {
    journal_.declare(counter, {Real::data(static_cast<double>(next)), Kind::integer});
    // Where some paths have left, the bound may be only a cap on a search or a series.
    const bool is_capped = last - next > max_unrolled_rounds && !identical(condition(), outer);
    if (is_candidate && (is_capped || (in_solver_ && last - next > max_rounds_in_solver))) {
      is_candidate = works_on_scalars(statement);
      if (is_candidate) {
        iterate_loop(statement, advance, 1);
        return false;
      }
    }
    return next++ <= last;
  });
}

bool Interpreter::for_each(const Statement& statement) {
  const Value container = value(statement.expressions[0]);
  const bool is_array = container.array_rank() > 0;
  const int count = is_array ? container.dims()[0] : container.size();
  int next = 0;
  return loop(statement, count, [&] {
    if (next == count) return false;
    journal_.declare(frame_[statement.slot], is_array ? container.entry(next) : container[next]);
    ++next;
    return true;
  });
}

bool Interpreter::while_loop(const Statement& statement) {
  const Expression& test = statement.expressions[0];
  return open_loop(
      statement, [&] { return truth(test); }, !test.constant);
}

// Runs a loop whose length shows only as it runs. With `may_count`, a known test may soon end it.
bool Interpreter::open_loop(const Statement& statement, const Test& test, bool may_count) {
  const Real outer = condition();
  long rounds = 0;
  int uncertain_rounds = 0;
  const Expression* const comparison = first_conjunct(statement.expressions[0]);
  // The loop counts as making progress whenever the sides of that comparison come closer than ever before.
  double least_gap = HUGE_VAL;
  std::int64_t last_progress = steps_;
  return loop(statement, 0, [&] {
    tested_ = {comparison, NAN};
    const Real goes_on = test();
    if (tested_.comparison == comparison && tested_.gap < least_gap) {
      least_gap = tested_.gap;
      last_progress = steps_;
    }
    at(statement);
    if (goes_on.is_known() && goes_on.value() == 0) return false;
    if (statement.is_endless) throw UserError("this loop never ends: nothing in it changes its condition");
    if (steps_since(last_progress) > limits().blind_steps)
      limit_steps("this loop has no end in sight after", limits().blind_steps);
    if (++rounds > limits().while_rounds)
      exceed_limit(fmt::format("this loop has run {} times", limits().while_rounds));
    if (goes_on.is_known() && identical(condition(), outer)) return true;
    const bool walks =
        std::ranges::any_of(statement.cursors, [&](int slot) { return frame_[slot].value.is_known(); });
    const bool counts = goes_on.is_known() && may_count;
    const bool searches_table = walks && in_solver_ && uncertain_rounds == 0 && works_on_scalars(statement);
    if (searches_table || ++uncertain_rounds > (walks    ? max_walking_rounds
                                                : counts ? max_unrolled_rounds
                                                         : 0)) {
      iterate_loop(statement, test, goes_on);
      return false;
    }
    if (goes_on.is_known()) return true;
    const Real arrived = condition();
    set_condition(arrived && !goes_on);
    leave(exits_.broken);
    set_condition(arrived && goes_on);
    return true;
  });
}

// Hands the rest of a loop to the graph. Its state is whether it goes on, whether it has returned and what,
// and then the elements of the variables that it assigns to.
void Interpreter::iterate_loop(const Statement& loop, const Test& test, Real goes_on) {
  // In outputs, the rounds may draw random numbers, whose calls must be numbered while tracing.
  if (!may_iterate()) throw Untraceable("the length of this loop differs by draw");
  std::vector<Real> state = {goes_on, 0, 0};

  std::vector<std::size_t> starts;
  for (const int slot : loop.carried) {
    starts.push_back(state.size());
    append_elements(frame_[slot].value, state);
  }
  starts.push_back(state.size());
  if (state.size() > max_loop_state) {
    throw Untraceable(fmt::format(
        "a loop whose length depends on a parameter assigns to more than {} numbers", max_loop_state));
  }
  const auto take = [&](std::span<const Real> from) {
    for (std::size_t i = 0; i < loop.carried.size(); ++i) {
      replace(frame_[loop.carried[i]], from.subspan(starts[i], starts[i + 1] - starts[i]));
    }
  };

  std::optional<Kind> returns;
  const auto step = [&](std::span<const Real> before) {
    const Override graph(graph_, Graph::current());
    // The round works on copies, so that its nodes and its writes stay out of the enclosing trace.
    const Override journal(journal_, journal_.fresh());
    std::list<Override<Value>> copies;
    for (const int slot : loop.carried) copies.emplace_back(frame_[slot].value, frame_[slot].value);
    take(before);
    std::vector<Real> after = trace_round(loop, test, returns);
    for (const int slot : loop.carried) append_elements(frame_[slot].value, after);
    return after;
  };
  // An error that every round meets rejects only the points that run one.
  const Real outer = condition();
  const bool ran = attempt_side(outer, goes_on, [&] { return !(state = iterate(step, state)).empty(); });
  set_condition(outer);
  at(loop);
  if (!ran) return;
  take(state);
  if (!returns) return;
  const Real has_returned = state[1] != 0;
  const Value result(state[2], *returns);
  set_condition(outer && has_returned);
  returned_.value = returned_.count == 0 ? result : select(condition(), result, returned_.value);
  leave(returned_);
  set_condition(outer && !has_returned);
}

// Traces one round for `iterate_loop`, and returns the first three numbers of the next state.
std::vector<Real> Interpreter::trace_round(const Statement& statement, const Test& test,
                                           std::optional<Kind>& returns) {
  const Override iterating(iterating_, true);
  const Override returned(returned_, {});
  const Override exits(exits_, {});

  const Fork start = fork();
  bool goes_on = attempt(start.condition, [&] { return execute(statement.body[0]); });
  at(statement);
  if (exits_.continued.count > 0) {
    rejoin(start, exits_.continued, goes_on, exits_.broken.count + returned_.count == 0);
    goes_on = true;
  }
  const Real arrived = condition();
  Real next = 0;
  if (goes_on) {
    attempt(start.condition, [&] {
      next = test();
      return true;
    });
    at(statement);
    next = arrived && next;
  }
  if (exits_.broken.count > 0) rejoin(start, exits_.broken, goes_on, true);
  set_condition(start.condition);

  if (!returned_.value.is_scalar()) {
    throw Untraceable("a loop whose length depends on a parameter returns a container");
  }
  if (returned_.count > 0) returns = returned_.value.kind();
  return {next, returned_.condition, returned_.value.scalar()};
}

}  // namespace warpfrog::stan
