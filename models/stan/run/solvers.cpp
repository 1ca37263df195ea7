// The built-in functions that call a user's function.
#include "models/graph/solvers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/library/checks.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"
#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

// Calls the user's function with these arguments, and then the shared ones.
using Callback = std::function<Value(std::vector<Value>)>;
using Values = std::span<const Value>;

// Stan's defaults. The integral's is the square root of the machine epsilon.
constexpr OdeOptions stiff_ode_defaults{true, 1e-10, 1e-10, 1e8};
constexpr double integral_tolerance = 1.4901161193847656e-8;

double control(const Value& value, std::string_view what) {
  if (!value.is_known()) throw UserError(fmt::format("{} must be data", what));
  double smallest = HUGE_VAL;
  for (const Real element : value.elements()) {
    require_value(element > 0 && element < HUGE_VAL, what, element, "positive and finite");
    smallest = std::fmin(smallest, element.value());
  }
  return smallest;
}

// Calls a function of a state vector of the kind of `like`. It must return as many numbers as it takes.
std::vector<Real> map_state(const Callback& callback, std::vector<Value> arguments, const Value& like,
                            std::span<const Real> state) {
  arguments.push_back(Value::vector({state.begin(), state.end()}, like.kind()));
  const Value result = callback(std::move(arguments));
  require_same_size("the function's result", result.size(), "its state", like.size());
  return {result.elements().begin(), result.elements().end()};
}

Value reduce_sum(const Callback& callback, Values leading) {
  require_value(leading[1].scalar() > 0, "the grain size", leading[1].scalar(), "positive");
  const int size = leading[0].dims()[0];
  return size == 0 ? Value(0) : callback({leading[0], Value::integer(1), Value::integer(size)});
}

Value map_rect(const Callback& callback, Values leading) {
  const int jobs = leading[1].dims()[0];
  require_same_size("the array of parameters", jobs, "that of reals", leading[2].dims()[0]);
  require_same_size("the array of parameters", jobs, "that of integers", leading[3].dims()[0]);
  std::vector<Real> results;
  for (int job = 0; job < jobs; ++job) {
    append_elements(
        callback({leading[0], leading[1].entry(job), leading[2].entry(job), leading[3].entry(job)}), results);
  }
  return Value::vector(std::move(results));
}

Value ode(const Callback& callback, Values leading, Values controls, bool stiff) {
  const Value& initial = leading[0];
  const Value& times = leading[2];
  require_elements(initial, "the initial state");
  require_elements(times, "the array of times");
  require_value(times[0] > leading[1].scalar(), "the first time", times[0], "after the initial time");
  for (int i = 1; i < times.size(); ++i)
    require_value(times[i] >= times[i - 1], "a time", times[i], "in order");
  OdeOptions options = stiff ? stiff_ode_defaults : OdeOptions{};
  if (!controls.empty()) {
    options.relative_tolerance = control(controls[0], "the relative tolerance");
    options.absolute_tolerance = control(controls[1], "the absolute tolerance");
    // The adjoint solver's controls have four more tolerances before the limit.
    options.max_steps = control(controls[controls.size() == 3 ? 2 : 6], "the limit on steps");
  }
  const auto system = [&](Real time, std::span<const Real> state) {
    return map_state(callback, {time}, initial, state);
  };
  return {initial.kind(),
          {times.size(), initial.size()},
          solve_ode(system, initial.elements(), leading[1].scalar(), times.elements(), options)};
}

Value integral(const Callback& callback, Values leading, Values controls) {
  const Real lower = leading[0].scalar(), upper = leading[1].scalar();
  require_value(lower <= upper, "the lower limit", lower, "at most the upper limit");
  const double tolerance =
      controls.empty() ? integral_tolerance : control(controls[0], "the relative tolerance");
  return integrate(
      [&](Real x, Real complement) {
        return callback({x, complement}).scalar();
      },
      lower, upper, tolerance);
}

Value root(const Callback& callback, Values leading, Values controls) {
  const Value& guess = leading[0];
  require_elements(guess, "the initial guess");
  RootOptions options;
  if (!controls.empty()) {
    options.function_tolerance = control(controls[1], "the function tolerance");
    options.max_steps = control(controls[2], "the limit on steps");
  }
  const auto residual = [&](std::span<const Real> x) { return map_state(callback, {}, guess, x); };
  return Value::vector(find_root(residual, guess.elements(), options));
}

}  // namespace

Value Interpreter::special(const Expression& call) {
  const SpecialForm& form = *call.special;
  Scratch<Value> operands(value_pool_);
  evaluate_operands(call, operands);
  const Values leading = Values(operands).first(form.leading.size());
  const Values controls = Values(operands).subspan(leading.size(), call.slot);
  const Values shared = Values(operands).subspan(leading.size() + controls.size());

  const bool is_solver =
      form.family != SpecialForm::Family::reduce_sum && form.family != SpecialForm::Family::map_rect;
  const Callback callback = [&](std::vector<Value> arguments) {
    // A solver traces its callback into a graph of its own.
    const Override graph(graph_, Graph::current());
    const bool is_known = std::ranges::all_of(arguments, &Value::is_known);
    const Override running(is_running_, is_running_ && is_known);
    const Override in_solver(in_solver_, in_solver_ || (is_solver && !is_known));
    arguments.insert(arguments.end(), shared.begin(), shared.end());
    Value result = invoke(call.callee, arguments, call);
    at(call);
    return result;
  };
  switch (form.family) {
    case SpecialForm::Family::reduce_sum: return reduce_sum(callback, leading);
    case SpecialForm::Family::map_rect: return map_rect(callback, leading);
    case SpecialForm::Family::ode: return ode(callback, leading, controls, form.stiff);
    case SpecialForm::Family::integral: return integral(callback, leading, controls);
    default: return root(callback, leading, controls);
  }
}

}  // namespace warpfrog::stan
