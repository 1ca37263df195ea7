// Every registered function is called with random arguments that fit each of its signatures, so a new
// function needs no new test. Distributions have tests of their own.
#include <algorithm>
#include <cmath>
#include <random>

#include "models/library/constraints.hpp"
#include "models/library/signature.hpp"
#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

using Form = Constraint::Form;
using Random = std::mt19937_64;

// Real arguments are functions of free numbers, so that a step keeps a matrix symmetric or a sum at one.
struct Argument {
  Kind kind;
  std::vector<int> dims;
  Constraint constraint = {};
  Numbers integers = {};

  int free_size() const {
    return kind == Kind::integer ? 0 : unconstrained_size(constraint.form, kind, dims);
  }
  Type type() const { return {kind, static_cast<int>(dims.size()) - own_rank(kind)}; }
};

std::vector<Argument> make_candidates() {
  const auto between = [](double lower, double upper) {
    return Constraint{.lower = Value(lower), .upper = Value(upper)};
  };
  std::vector<Argument> result = {
      {Kind::integer, {3}, {}, {1, 2, 3}},
      {Kind::integer, {4}, {}, {1, 2, 3, 4}},
      {Kind::real, {}, between(0, 1)},
      {Kind::real, {}, between(1, 4)},
      {Kind::real, {}, between(-0.35, 0)},
      {Kind::real, {3}, between(0, 1)},
      {Kind::real, {2}, between(2, 5)},
      {Kind::real, {3, 2}},
      {Kind::vector, {3}},
      {Kind::vector, {2}, between(2, 5)},
      {Kind::vector, {2, 3}},
      {Kind::row_vector, {3}},
      {Kind::row_vector, {2}, between(2, 5)},
      {Kind::row_vector, {3}, between(0, 1)},
      {Kind::row_vector, {2, 3}},
      {Kind::matrix, {3, 3}},
      {Kind::matrix, {4, 3}},
      {Kind::matrix, {3, 4}},
  };
  for (const double n : {1, 2, 3}) result.push_back({Kind::integer, {}, {}, {n}});
  for (const Form form :
       {Form::simplex, Form::positive_ordered, Form::unit_vector, Form::sum_to_zero_vector}) {
    result.push_back({Kind::vector, {3}, {form}});
  }
  for (const Form form :
       {Form::cov_matrix, Form::corr_matrix, Form::cholesky_factor_corr, Form::sum_to_zero_matrix,
        Form::row_stochastic_matrix, Form::column_stochastic_matrix}) {
    result.push_back({Kind::matrix, {3, 3}, {form}});
  }
  return result;
}

const Argument& pick(const Pattern& pattern, Random& random) {
  static const std::vector<Argument> candidates = make_candidates();
  std::vector<const Argument*> fitting;
  for (const Argument& candidate : candidates) {
    const auto fit = match({{}, {pattern}}, {{candidate.type()}});
    if (fit && fit->promotions == 0) fitting.push_back(&candidate);
  }
  return *fitting.at(random() % std::max<std::size_t>(fitting.size(), 1));
}

struct Trial {
  std::string_view name;
  std::vector<Argument> arguments;
  Numbers point;

  std::vector<Real> results(std::span<const Real> free) const {
    std::vector<Value> values;
    std::vector<Real> terms;
    for (const Argument& argument : arguments) {
      values.push_back(argument.kind == Kind::integer
                           ? Value(Kind::integer, argument.dims, as_data(argument.integers))
                           : constrain(argument.constraint, argument.kind, argument.dims,
                                       free.first(argument.free_size()), terms));
      free = free.subspan(argument.free_size());
    }
    terms.clear();
    std::vector<Real> result = flatten(call(name, values, &terms));
    result.push_back(sum(terms));
    return result;
  }

  // Inside the function's domain, and away from a singular matrix.
  bool is_valid() const {
    std::vector<Real> known;
    std::vector<Type> types;
    for (const Argument& argument : arguments) types.push_back(argument.type());
    if (!Library::standard().find(name, types)) return false;
    if (!error_of([&] { known = results(as_data(point)); }).empty()) return false;
    return std::ranges::all_of(known, [](Real x) { return std::abs(x.value()) < 300; });
  }
};

// A matrix with rows that sum to zero is singular, where decompositions have no derivative.
bool is_degenerate(const Trial& trial) {
  return !trial.name.starts_with("sum_to_zero") &&
         std::ranges::any_of(trial.arguments, [](const Argument& argument) {
           return argument.constraint.form == Form::sum_to_zero_matrix;
         });
}

std::optional<Trial> find_trial(std::string_view name, const Signature& signature, Random& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int attempt = 0; attempt < 2000; ++attempt) {
    Trial trial{name, {}, {}};
    for (const Pattern& pattern : signature.parameters) {
      trial.arguments.push_back(pick(pattern, random));
      std::generate_n(std::back_inserter(trial.point), trial.arguments.back().free_size(),
                      [&] { return uniform(random); });
    }
    if (!is_degenerate(trial) && trial.is_valid()) return trial;
  }
  return std::nullopt;
}

double finite_difference(const Graph& graph, Numbers point, std::size_t i) {
  constexpr double step = 1e-6;
  point[i] += step;
  const double above = evaluate(graph, point).total;
  point[i] -= 2 * step;
  return (above - evaluate(graph, point).total) / (2 * step);
}

void check(const Trial& trial) {
  Graph graph(static_cast<int>(trial.point.size()));
  {
    const Graph::Scope scope(graph);
    double weight = 1;
    for (const Real result : trial.results(inputs_of(graph))) {
      graph.add_output(result);
      graph.add_term(std::cos(weight++) * result);
    }
  }
  const Evaluation traced = evaluate(graph, trial.point);
  const std::vector<Real> known = trial.results(as_data(trial.point));
  // The sign of an eigenvector or a singular vector is arbitrary.
  const bool any_sign = trial.name.starts_with("eigen") || trial.name.starts_with("svd");
  ASSERT_EQ(known.size(), traced.outputs.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    const double expected = any_sign ? std::copysign(known[i].value(), traced.outputs[i]) : known[i].value();
    EXPECT_NEAR(traced.outputs[i], expected, 1e-10 * (1 + std::abs(expected))) << "result " << i;
  }
  for (std::size_t i = 0; i < trial.point.size(); ++i) {
    const double expected = finite_difference(graph, trial.point, i);
    EXPECT_NEAR(traced.gradient[i], expected, 2e-6 * (1 + std::abs(expected))) << "input " << i;
  }
}

bool is_distribution(std::string_view name) {
  const auto suffixes = {"_lpdf", "_lpmf", "_cdf", "_lcdf", "_lccdf", "_rng", "_unnorm"};
  return std::ranges::any_of(suffixes, [&](const char* suffix) { return name.ends_with(suffix); });
}

// Without the remark that may follow it.
std::string signature_in(const std::string& description) {
  const std::size_t end = description.find("), ");
  return end == std::string::npos ? description : description.substr(0, end + 1);
}

TEST(EveryFunction, AgreesWithKnownNumbersAndWithFiniteDifferences) {
  const Library& library = Library::standard();
  for (const std::string_view name : library.names()) {
    if (is_distribution(name)) continue;
    Random random(1);
    for (const std::string& description : library.signatures(name)) {
      SCOPED_TRACE(std::string(name) + ": " + description);
      const std::string text = signature_in(description);
      if (text.ends_with("()")) continue;
      for (int repeat = 0; repeat < 4; ++repeat) {
        const auto trial = find_trial(name, parse_signatures(text).front(), random);
        EXPECT_TRUE(trial) << "no candidate arguments lie in the domain";
        if (!trial) break;
        EXPECT_EQ(error_of([&] { check(*trial); }), "");
      }
    }
  }
}

}  // namespace
}  // namespace warpfrog::test
