#include "models/graph/solvers.hpp"

#include <fmt/core.h>

#include <numeric>
#include <optional>

#include "host/support/wording.hpp"
#include "kernels/solvers/iteration.hpp"
#include "kernels/solvers/ode.hpp"
#include "kernels/solvers/quadrature.hpp"
#include "kernels/solvers/root.hpp"
#include "models/graph/blocks/solver_block.hpp"
#include "models/graph/checks.hpp"

namespace warpfrog {
namespace {

// Provides a temporary graph in which to trace a callback, if there is no current graph.
class Tracing {
 public:
  Tracing() {
    if (Graph::current() == nullptr) scope_.emplace(own_.emplace(0));
  }

  Graph& graph() const { return *Graph::current(); }

  // A solver ends at once on NaN, so this skips it on the side of a branch that is not taken.
  Real where_reached(Real x) const { return select(graph().condition(), x, math::not_a_number()); }

 private:
  std::optional<Graph> own_;
  std::optional<Graph::Scope> scope_;
};

// Passes on the faults and prints of a solver's function, of which the solver itself sees only NaNs.
class FunctionChecks {
 public:
  FunctionChecks(const TracedCallback& traced, VectorFunction function)
      : traced_(traced), function_(std::move(function)) {}

  // The observer saves the arguments of the last failure, and runs the function again if it may print.
  SolverObserver observer() {
    return [this](std::vector<Real> arguments, bool failed) {
      if (failed) {
        last_failure_ = std::move(arguments);
      } else if (traced_.may_print()) {
        function_(arguments);
      }
    };
  }

  template <class Describe>
  void require_solved(Real is_solved, Describe describe) const {
    if (!is_solved.is_known()) {
      // A kernel cannot see the function's prints and faults, so the interpreter replays the point.
      if (traced_.may_print()) checks::mark_print();
      if (traced_.may_fault()) checks::stop_unless(is_solved);
    } else if (is_solved.value() == 0 && function_ && !last_failure_.empty()) {
      function_(last_failure_);  // It throws its own error, if it has one.
    }
    require(is_solved, describe);
  }

 private:
  const TracedCallback& traced_;
  VectorFunction function_;
  std::vector<Real> last_failure_;
};

int size_of(std::span<const Real> x) { return static_cast<int>(x.size()); }

void append(std::vector<Real>& to, std::span<const Real> more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::vector<int> consecutive(int first, int count) {
  std::vector<int> indexes(count);
  std::iota(indexes.begin(), indexes.end(), first);
  return indexes;
}

void check_result_size(const TracedCallback& traced, int expected) {
  if (size_of(traced.results()) != expected) {
    throw UserError(fmt::format("the solver's function returns {} for a state of {}",
                                counted(traced.results().size(), "number"), expected));
  }
}

Real is_finite(Real x) { return abs(x) < math::infinity(); }

// Runs `step` where state[0] holds, and passes the sum of its terms along in one more variable. That variable
// is a term too, so that the step sees the true total.
std::vector<Real> step_and_add_terms(const VectorFunction& step, std::span<const Real> state) {
  Graph& graph = *Graph::current();
  const std::size_t first_term = graph.terms().size();
  graph.set_condition(1);
  graph.add_term(state.back());
  graph.set_condition(state[0] != 0);
  std::vector<Real> next = step(state.first(state.size() - 1));
  next.at(0) = next[0] != 0;
  std::vector<Real> terms;
  for (const Graph::Term& term : std::span(graph.terms()).subspan(first_term))
    terms.push_back(select(term.condition, term.value, 0));
  next.push_back(sum(terms));
  return next;
}

}  // namespace

std::vector<Real> solve_ode(const OdeSystem& system, std::span<const Real> initial_state, Real initial_time,
                            std::span<const Real> times, const OdeOptions& options) {
  if (initial_state.empty() || times.empty()) return {};
  const Tracing tracing;
  const int states = size_of(initial_state);
  if (1.0 * states * size_of(times) > Graph::max_operands)
    throw UserError("the model is too large: an ODE has too many states and output times");
  const auto function = [&](std::span<const Real> x) { return system(x.back(), x.first(states)); };
  const TracedCallback traced(states + 1, function);
  FunctionChecks checks(traced, function);
  check_result_size(traced, states);

  SolverCall call{
      .method = options.stiff ? "Ode<true>" : "Ode<false>",
      .header = "kernels/solvers/ode.hpp",
      .arguments = {Real::data(options.relative_tolerance), Real::data(options.absolute_tolerance),
                    tracing.where_reached(Real::data(options.max_steps)), initial_time},
      .followed = consecutive(solvers::ode::initial_state, states),
      .limit_is_unknown = std::any_of(times.begin(), times.end(), has_derivative),
      .results = states * size_of(times),
      .evaluations = (options.stiff ? 2000.0 : 200.0) + size_of(times),
      .vectors = options.stiff ? 12 : 21,
      .matrices = 5,
      .has_parts = true,
      .observer = checks.observer()};
  call.followed.push_back(solvers::ode::initial_time);
  append(call.arguments, initial_state);
  append(call.arguments, times);
  TracedCallback::Body body = traced.extract(std::vector<bool>(states, true));
  std::vector<Real> results = options.stiff ? apply_solver<solvers::Ode<true>>(std::move(body), call)
                                            : apply_solver<solvers::Ode<false>>(std::move(body), call);
  checks.require_solved(is_finite(results.back()), [&] {
    return fmt::format(
        "the ODE solver failed: the system is not finite, or needs more than {} steps between two times",
        options.max_steps);
  });
  return results;
}

Real integrate(const Integrand& integrand, Real lower, Real upper, double relative_tolerance) {
  const Tracing tracing;
  const auto function = [&](std::span<const Real> x) { return std::vector{integrand(x[0], x[1])}; };
  const TracedCallback traced(2, function);
  FunctionChecks checks(traced, function);
  const Real result = apply_solver<solvers::Integral>(
      traced.extract({}), {.method = "Integral",
                           .header = "kernels/solvers/quadrature.hpp",
                           .arguments = {Real::data(relative_tolerance), tracing.where_reached(lower), upper},
                           .limit_is_unknown = has_derivative(lower) || has_derivative(upper),
                           .results = 1,
                           .evaluations = 200,
                           .vectors = 2,
                           .observer = checks.observer()})[0];
  checks.require_solved(is_finite(result), [&] {
    return fmt::format("the integral is not finite, or does not converge to a relative tolerance of {}",
                       relative_tolerance);
  });
  return result;
}

std::vector<Real> find_root(const VectorFunction& residual, std::span<const Real> guess,
                            const RootOptions& options) {
  if (guess.empty()) return {};
  const Tracing tracing;
  const TracedCallback traced(size_of(guess), residual);
  FunctionChecks checks(traced, residual);
  check_result_size(traced, size_of(guess));
  SolverCall call{.method = "Root",
                  .header = "kernels/solvers/root.hpp",
                  .arguments = {Real::data(options.function_tolerance), Real::data(options.max_steps)},
                  .results = size_of(guess),
                  .evaluations = 10,
                  .vectors = 6,
                  .matrices = 1,
                  .observer = checks.observer()};
  for (const Real x : guess) call.arguments.push_back(tracing.where_reached(x));
  std::vector<Real> root =
      apply_solver<solvers::Root>(traced.extract(std::vector<bool>(guess.size(), true)), call);
  checks.require_solved(is_finite(root[0]), [&] {
    return fmt::format(
        "the algebraic solver found no point within {} steps where the function's norm is at most {}",
        options.max_steps, options.function_tolerance);
  });
  return root;
}

std::vector<Real> iterate(const VectorFunction& step, std::span<const Real> state) {
  const Tracing tracing;
  std::vector<Real> initial(state.begin(), state.end());
  initial.at(0) = tracing.graph().condition() && initial[0] != 0;
  if (initial[0].is_known() && initial[0].value() == 0) return initial;
  initial.emplace_back(0);
  const int size = size_of(initial);
  const TracedCallback traced(size, [&](std::span<const Real> x) { return step_and_add_terms(step, x); });
  check_result_size(traced, size);

  std::vector<bool> varies(size);
  std::transform(initial.begin(), initial.end(), varies.begin(), has_derivative);
  std::vector<Real> results = apply_solver<solvers::Iteration>(traced.extract(varies, true),
                                                               {.method = "Iteration",
                                                                .header = "kernels/solvers/iteration.hpp",
                                                                .arguments = initial,
                                                                .followed = consecutive(0, size),
                                                                .results = size,
                                                                .evaluations = 20,
                                                                .vectors = 2});
  FunctionChecks(traced, nullptr).require_solved(results[0] == 0, [] {
    return fmt::format("a loop was rejected, or did not end within {} rounds",
                       solvers::Iteration::max_rounds);
  });
  // What the loop never changes stays as it was, and so stays known.
  for (int i = 1; i < size; ++i) {
    const Real next = traced.results()[i];
    if (identical(next, traced.placeholder(i)) || identical(next, initial[i])) results[i] = initial[i];
  }
  if (!results.back().is_literal(0)) tracing.graph().add_term(results.back());
  results.pop_back();
  return results;
}

}  // namespace warpfrog
