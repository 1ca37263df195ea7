#include "models/stan/observed/drawer.hpp"

#include <numbers>

#include "models/graph/solvers.hpp"
#include "models/library/distributions/variates.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/checked.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

// This many halvings of the range of asinh(x) find a real to its last digits, and an integer exactly.
constexpr double real_halvings = 60, integer_halvings = 40;
constexpr double largest_real = 1e100, largest_integer = 2147483647;
// Bisection towards an atom at 0 ends within this distance of it, so smaller results count as 0.
constexpr double rounds_to_zero = 1e-15;

// `count_up` stops after this many values, or once their masses add up to 1 within the tolerance.
constexpr double most_counts = 10000;
constexpr double mass_tolerance = 1e-7;

// The calls that a user's `_rng` function makes are numbered within a range of this length.
constexpr double calls_per_function = 1 << 16;

std::vector<Value> rng_arguments(const Law& law) {
  const Value& outcome = law.arguments[0];
  std::vector<Value> arguments(law.arguments.begin() + 1, law.arguments.end());
  if (law.density->is_users()) return arguments;
  if (law.density->family.find("multinomial") != std::string::npos) {
    arguments.emplace_back(sum(outcome.elements()), Kind::integer);
  }
  if (law.density->family.starts_with("lkj_corr")) {
    arguments.insert(arguments.begin(), Value::integer(outcome.rows()));
  }
  return arguments;
}

// The least x between the ends at which `is_reached` holds.
Real bisect(Real lower, Real upper, double halvings, const std::function<Real(Real)>& is_reached) {
  enum { goes_on, round, low, high, best };
  const auto step = [&](std::span<const Real> s) -> std::vector<Real> {
    const Real middle = 0.5 * (s[low] + s[high]), x = sinh(middle), reached = is_reached(x);
    return {s[round] < halvings, s[round] + 1, select(reached, s[low], middle),
            select(reached, middle, s[high]), select(reached, x, s[best])};
  };
  const auto start = [](Real x) { return x.is_known() ? Real::data(x.value()) : detach(x); };
  return iterate(step, std::vector<Real>{1, 1, start(asinh(lower)), start(asinh(upper)), start(upper)})[best];
}

}  // namespace

Law copy_law(const Factor& factor, Copier& copy) {
  Law law{factor.density, factor.arguments};
  for (Real& x : law.arguments[0].mutable_elements()) x = 0;
  for (Value& argument : law.arguments) {
    if (argument.is_known()) continue;
    const std::function<void(Value&)> copy_value = [&](Value& value) {
      for (Value& member : value.mutable_members()) copy_value(member);
      for (Real& x : value.mutable_elements()) x = copy(x);
    };
    copy_value(argument);
  }
  if (factor.form != Factor::Form::density) return law;
  if (factor.bounds.lower) law.bounds.lower = copy(*factor.bounds.lower);
  if (factor.bounds.upper) law.bounds.upper = copy(*factor.bounds.upper);
  return law;
}

Callee Drawer::find(const Law& law, std::string_view suffix, std::span<const Value> arguments) {
  const auto [entry, is_new] = callees_.try_emplace({law.density, suffix});
  if (is_new)
    entry->second = find_callee(program_ != nullptr ? &program_->tree : nullptr,
                                law.density->family + std::string(suffix), arguments);
  return entry->second;
}

Value Drawer::call(Callee callee, std::span<const Value> arguments, const Law& law, bool is_random) {
  if (callee.builtin != nullptr) return (*callee.builtin)({arguments, &random_});
  // Only a density may have loops of unknown length, since an RNG's would repeat their random numbers.
  const auto purpose = is_random ? Interpreter::Purpose::outputs : Interpreter::Purpose::density;
  Interpreter run({program_->source, program_->tree, purpose, print_noted_, random_}, {});
  if (is_random) random_.calls += calls_per_function;
  return run.apply(callee, arguments, *law.density->call);
}

Real Drawer::at_outcome(Callee callee, const Law& law, Real outcome, Real otherwise) {
  std::vector<Value> arguments = law.arguments;
  arguments[0] = {outcome, law.arguments[0].kind()};
  Real result;
  const Real is_valid = catch_requirements([&] { result = call(callee, arguments, law, false).scalar(); });
  return select(is_valid, result, otherwise);
}

// A user's tail function seldom handles negative outcomes outside the support, so this does it.
Real Drawer::log_tail(Callee tail, const Law& law, Real outcome, Real below_support) {
  const Real result = at_outcome(tail, law, outcome, below_support);
  if (!law.density->is_users() || (outcome.is_known() && outcome.value() >= 0)) return result;
  if (outcome.is_known() && law.is_discrete()) return below_support;
  const Callee density = find(law, law.is_discrete() ? "_lpmf" : "_lpdf", law.arguments);
  if (!density) return result;
  const Real has_density = at_outcome(density, law, outcome, negative_infinity) > negative_infinity;
  return select(outcome < 0 && !has_density && result < 0 && result > negative_infinity, below_support,
                result);
}

Real Drawer::uniform() { return Variates({{}, &random_}).uniform(); }

Real Drawer::category(std::span<const Real> log_weights) {
  return Variates({{}, &random_}).category(softmax(log_weights));
}

std::vector<Real> Drawer::generate(const Law& law) {
  const std::vector<Value> arguments = rng_arguments(law);
  const Callee rng = find(law, "_rng", arguments);
  if (!rng || law.is_truncated() || (rng.function != nullptr) != law.density->is_users()) return {};
  Value draw;
  const Real is_valid = catch_requirements([&] { draw = call(rng, arguments, law, true); });
  if (draw.size() != law.arguments[0].size()) return {};
  std::vector<Real> elements;
  for (const Real x : draw.elements()) elements.push_back(select(is_valid, x, not_a_number));
  return elements;
}

std::vector<Real> Drawer::invert(const Law& law) {
  if (!law.arguments[0].is_scalar()) return {};
  const Callee cdf = find(law, "_lcdf", law.arguments), ccdf = find(law, "_lccdf", law.arguments);
  if (!cdf && !ccdf) return {};
  const auto& [lower, upper] = law.bounds;
  const bool is_discrete = law.is_discrete();
  const auto log_cdf = [&](Real x) { return log_tail(cdf, law, x, negative_infinity); };
  const auto log_ccdf = [&](Real x) { return log_tail(ccdf, law, x, 0); };
  const Real before = lower.value_or(0) - (is_discrete ? 1 : 0);

  // The draw inverts whichever tail is small at the lower bound, since that one keeps its digits.
  const Real by_upper_tail = !cdf                         ? 1
                             : !ccdf || !law.bounds.lower ? 0
                             : !law.bounds.upper          ? 1
                                                          : log_cdf(before) > -std::numbers::ln2;
  const auto either = [&](const auto& of_upper, const auto& of_lower) {
    if (by_upper_tail.is_known()) return by_upper_tail.value() != 0 ? of_upper() : of_lower();
    return select(by_upper_tail, of_upper(), of_lower());
  };
  const auto tail = [&](Real x) { return either([&] { return log_ccdf(x); }, [&] { return log_cdf(x); }); };
  const Real share = uniform();
  const Real at_lower = lower ? tail(before) : select(by_upper_tail, 0, negative_infinity);
  const Real at_upper = upper ? tail(*upper) : select(by_upper_tail, negative_infinity, 0);
  const Real goal = log_mix(share, at_upper, at_lower);

  const double largest = is_discrete ? largest_integer : largest_real;
  const Real low = fmax(lower.value_or(-largest), -largest), high = fmin(upper.value_or(largest), largest);
  const Real found =
      bisect(low, is_discrete ? high + 1 : high, is_discrete ? integer_halvings : real_halvings, [&](Real x) {
        const Real here = tail(is_discrete ? floor(x) : x);
        return select(by_upper_tail, here <= goal, here >= goal);
      });
  const Real draw = is_discrete ? floor(found) : select(abs(found) < rounds_to_zero, 0, found);
  const Real is_valid = at_lower != at_upper && !is_nan(goal) && abs(draw) < 0.99 * largest;
  return {select(is_valid, fmin(fmax(draw, low), high), not_a_number)};
}

std::vector<Real> Drawer::enumerate(const Law& law) {
  if (!law.is_discrete() || !law.arguments[0].is_scalar() || law.is_truncated() || !law.density->callee ||
      law.density->form != DensityCall::Form::density) {
    return {};
  }
  return {count_up([&](Real count) { return log_mass(law, count); }, uniform()).draw};
}

Real Drawer::log_mass(const Law& law, Real outcome) {
  return at_outcome(law.density->callee, law, outcome, negative_infinity);
}

Real bisect_reals(const std::function<Real(Real)>& is_reached) {
  return bisect(-largest_real, largest_real, real_halvings, is_reached);
}

CountedUp count_up(const std::function<Real(Real)>& log_mass, Real point) {
  enum { goes_on, count, total, chosen, moment };
  const auto step = [&](std::span<const Real> s) -> std::vector<Real> {
    const Real logarithm = log_mass(s[count]);
    const Real mass = detach(select(is_nan(logarithm), 0, exp(logarithm))), next = s[total] + mass;
    const Real has_faded = s[count] > 100 && mass < 1e-16 * next;
    return {next < 1 - mass_tolerance && s[count] < most_counts && !has_faded, s[count] + 1, next,
            select(s[total] <= point && mass > 0, s[count], s[chosen]), s[moment] + s[count] * mass};
  };
  const std::vector<Real> end = iterate(step, std::vector<Real>{1, 0, 0, 0, 0});
  const Real is_complete = abs(end[total] - 1) <= mass_tolerance;
  return {select(is_complete, end[chosen], not_a_number), select(is_complete, end[moment], not_a_number)};
}

}  // namespace warpfrog::stan
