// Integrals, roots and loops, alone and inside each other.
#include "models/graph/solvers.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/solvers/checks.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {
namespace {

constexpr double infinity = HUGE_VAL, pi = std::numbers::pi;

Graph term_of(int inputs, const std::function<Real(const Reals&)>& term) {
  return trace(inputs, [&](Graph& graph, const Reals& x) { graph.add_term(term(x)); });
}

Real integral(const std::function<Real(Real)>& f, Real lower, Real upper) {
  return integrate([&](Real x, Real) { return f(x); }, lower, upper, 1e-8);
}

TEST(Integrate, HandlesEveryKindOfRange) {
  const auto bell = [](Real x) { return exp(-square(x - 1)); };
  EXPECT_NEAR(integral(bell, -infinity, infinity).value(), std::sqrt(pi), 1e-12);
  EXPECT_NEAR(integral(bell, 1, infinity).value(), std::sqrt(pi) / 2, 1e-12);
  EXPECT_NEAR(integral(bell, -infinity, -1).value(), std::sqrt(pi) / 2 * std::erfc(2), 1e-12);
  EXPECT_NEAR(integral(bell, -2, 3).value(), std::sqrt(pi) / 2 * (std::erf(2) + std::erf(3)), 1e-12);
  EXPECT_EQ(integral(bell, 2, 2).value(), 0);
}

TEST(Integrate, HandlesHardIntegrands) {
  EXPECT_NEAR(integral([](Real x) { return inv(1 + x * x); }, 0, infinity).value(), pi / 2, 1e-12);
  EXPECT_NEAR(integral([](Real x) { return exp(-abs(x)); }, -infinity, infinity).value(), 2, 1e-12);
  EXPECT_NEAR(integral([](Real x) { return exp(x) / square(1 + exp(x)); }, 0, infinity).value(), 0.5, 1e-12);
  EXPECT_NEAR(integral([](Real x) { return exp(-square(x - 300)); }, 0, infinity).value(), std::sqrt(pi),
              1e-10);
  EXPECT_NEAR(integral([](Real x) { return abs(x - 0.3); }, 0, 1).value(), 0.29, 1e-7);
  EXPECT_NEAR(integral([](Real x) { return log(1 - x); }, 0, 1).value(), -1, 1e-12);
  EXPECT_EQ(integral([](Real) { return 0; }, 0, 1).value(), 0);
  const auto arcsine = [](Real x, Real complement) {
    return inv(sqrt(x * select(x > 0.5, complement, 1 - x)));
  };
  EXPECT_NEAR(integrate(arcsine, 0, 1, 1e-8).value(), pi, 1e-12);
}

TEST(Integrate, RejectsWhatDivergesOrIsUndefined) {
  EXPECT_THROW(integral([](Real x) { return inv(x); }, 0, 1), DomainError);
  EXPECT_THROW(integral([](Real x) { return inv(x); }, 1, infinity), DomainError);
  EXPECT_THROW(integral([](Real x) { return sqrt(0.9 - x); }, 0, 1), DomainError);
  EXPECT_THROW(integral([](Real x) { return x; }, NAN, 1), DomainError);
}

TEST(Integrate, HasDerivativesByLimitsAndParameters) {
  const Graph numeric = term_of(3, [](const Reals& x) {
    const auto decay = [&](Real t) { return exp(-x[0] * t); };
    return integral(decay, x[1], x[2]) + 2 * integral(decay, x[2], infinity);
  });
  const Graph exact =
      term_of(3, [](const Reals& x) { return (exp(-x[0] * x[1]) + exp(-x[0] * x[2])) / x[0]; });
  expect_same(numeric, exact, {0.7, -0.4, 1.5}, 1e-10);
}

TEST(FindRoot, ConvergesWhereNewtonsMethodAloneDoesNot) {
  const auto sigmoid = [](State x) { return Reals{inv_logit(x[0]) - 0.5}; };
  EXPECT_NEAR(find_root(sigmoid, Reals{6}, {})[0].value(), 0, 1e-14);
  const auto valley = [](State x) { return Reals{10 * (x[1] - square(x[0])), 1 - x[0]}; };
  EXPECT_NEAR(find_root(valley, Reals{-1.2, 1}, {})[1].value(), 1, 1e-13);
  const auto singular_at_guess = [](State x) { return Reals{x[0] * x[1] - 6, x[0] - 2}; };
  EXPECT_NEAR(find_root(singular_at_guess, Reals{0, 0}, {})[1].value(), 3, 1e-13);
  const auto undefined_past_zero = [](State x) { return Reals{log(x[0]) + 5}; };
  EXPECT_NEAR(find_root(undefined_past_zero, Reals{3}, {})[0].value(), std::exp(-5), 1e-15);
  const auto badly_scaled = [](State x) {
    return Reals{1e4 * x[0] * x[1] - 1, exp(-x[0]) + exp(-x[1]) - 1.0001};
  };
  EXPECT_NEAR(find_root(badly_scaled, Reals{0, 1}, {})[1].value(), 9.106146740, 1e-8);
}

TEST(FindRoot, RejectsWhereThereIsNone) {
  EXPECT_THROW(find_root([](State x) { return Reals{square(x[0]) + 1}; }, Reals{2}, {}), DomainError);
}

Real root_of_sum_and_product(const Reals& x) {
  const auto residual = [&](State y) { return Reals{y[0] * y[1] - exp(x[0]), y[0] - y[1] - x[1]}; };
  return find_root(residual, Reals{4 + x[1], 4}, {})[0];
}

TEST(FindRoot, HasDerivatives) {
  const Graph exact =
      term_of(2, [](const Reals& x) { return (x[1] + sqrt(square(x[1]) + 4 * exp(x[0]))) / 2; });
  expect_same(term_of(2, root_of_sum_and_product), exact, {0.3, -0.8}, 1e-12);
}

// Halves exp(3 x[0]) until it is at most 1, adding x[1] / n in round n. The last variable starts unassigned.
Real halve(const Reals& x) {
  const auto step = [&](State s) {
    Graph::current()->add_term(x[1] / (s[2] + 1));
    return Reals{s[1] > 2, s[1] / 2, s[2] + 1, select(s[2] > 0, s[3] * x[1], s[1])};
  };
  const Real start = exp(3 * x[0]);
  const Reals end = iterate(step, Reals{start > 1, start, 0, NAN});
  return end[1] + select(end[2] > 0, end[3], 0);
}

TEST(Iterate, CarriesTangentsAndAddsTerms) {
  const Graph three_rounds = term_of(2, [](const Reals& x) {
    return exp(3 * x[0]) * (0.125 + square(x[1])) + x[1] * (1 + 1.0 / 2 + 1.0 / 3);
  });
  expect_same(term_of(2, halve), three_rounds, {0.6, 0.7}, 1e-13);
  expect_same(term_of(2, halve), term_of(2, [](const Reals& x) { return exp(3 * x[0]); }), {-0.6, 0.7},
              1e-13);
}

TEST(Iterate, ARequirementOrAnEndlessLoopRejectsThePoint) {
  SKIP_FOR(why_no_host_compiler());
  const auto run = compile_for_lanes(term_of(1, [](const Reals& x) {
    const auto step = [&](State s) {
      require(s[1] != 7, [] { return "seven"; });
      return Reals{s[1] < 10, s[1] + x[0]};
    };
    return iterate(step, Reals{1, 0})[1];
  }));
  EXPECT_EQ(run({2}, {-1}).total, 12);
  EXPECT_TRUE(std::isnan(run({1}, {2}).total));
  EXPECT_TRUE(std::isnan(run({-1}, {2}).total));
}

// Each solver fails where x[0] < 0, which is the side that is not taken.
Graph solvers_in_a_branch() {
  return trace(2, [](Graph& graph, const Reals& x) {
    graph.add_term(halve(x) + root_of_sum_and_product(x));
    graph.set_condition(x[0] > 0);
    const Real rate = sqrt(x[0]);
    graph.add_term(integral([&](Real t) { return exp(-rate * t * t); }, x[1], infinity));
    graph.add_term(find_root([&](State y) { return Reals{square(y[0]) - x[0]}; }, Reals{1}, {})[0]);
    graph.add_term(iterate([&](State s) { return Reals{!(s[1] > 3), s[1] + rate}; }, Reals{1, 0})[1]);
  });
}

TEST(Solvers, AreSilentOnTheSideNotTaken) {
  expect_same(solvers_in_a_branch(),
              term_of(2, [](const Reals& x) { return halve(x) + root_of_sum_and_product(x); }), {-0.5, 0.3},
              1e-14);
}

TEST(Solvers, Compile) { expect_compiled_forms_match(solvers_in_a_branch(), 1e-10); }

TEST(Solvers, IgnoreACapturedNumberThatIsNotUsed) {
  SKIP_FOR(why_no_host_compiler());
  const auto run = compile_for_lanes(term_of(1, [](const Reals& x) {
    return integral([&](Real t) { return select(t > 5, sqrt(x[0]), x[0]); }, 0, 2);
  }));
  EXPECT_NEAR(run({-1}, {1}).gradient[0], 2, 1e-12);
}

TEST(Solvers, Nest) {
  const Graph nested = term_of(2, [](const Reals& x) {
    const auto square_root = [&](Real t) {
      return find_root([&](State y) { return Reals{square(y[0]) - t * exp(x[0])}; }, Reals{1}, {})[0];
    };
    return integral(square_root, 1, 1 + exp(x[1]));
  });
  const Graph exact =
      term_of(2, [](const Reals& x) { return 2.0 / 3 * exp(x[0] / 2) * (exp(1.5 * log1p(exp(x[1]))) - 1); });
  expect_same(nested, exact, {0.4, 0.9}, 1e-10);
  expect_compiled_forms_match(nested, 1e-10);
}

}  // namespace
}  // namespace warpfrog
