#include <cmath>

#include "models/library/scalar_math.hpp"
#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

constexpr double inf = positive_infinity;
constexpr double nan = not_a_number;

struct Case {
  const char* name;
  Numbers arguments;
  double expected;
};

TEST(Scalars, MatchKnownValues) {
  const Case cases[] = {
      {"round", {-2.5}, -3},
      {"trunc", {-2.7}, -2},
      {"ceil", {-2.7}, -2},
      {"fmod", {-7, 3}, -1},
      {"fdim", {2, 5}, 0},
      {"fdim", {5, 2}, 3},
      {"step", {0}, 1},
      {"step", {-1e-300}, 0},
      {"fma", {2, 3, 4}, 10},
      {"cbrt", {-27}, -3},
      {"inv_sqrt", {4}, 0.5},
      {"inv_square", {4}, 0.0625},
      {"exp2", {10}, 1024},
      {"log2", {8}, 3},
      {"log10", {1000}, 3},
      {"log2", {}, std::log(2.0)},
      {"hypot", {3e200, 4e200}, 5e200},
      {"atan2", {1, -1}, 3 * std::atan(1.0)},
      {"sin", {1}, std::sin(1.0)},
      {"cosh", {1}, std::cosh(1.0)},
      {"tanh", {-0.3}, std::tanh(-0.3)},
      {"tanh", {1e-20}, 1e-20},
      {"tanh", {800}, 1},
      {"pow", {-2, 3}, -8},
      {"pow", {-2, -2}, 0.25},
      {"pow", {-2, 0.5}, nan},
      {"pow", {0, 0}, 1},
      {"pow", {0, 1.5}, 0},
      {"pow", {0, -1}, inf},
      {"lmultiply", {0, 0}, 0},
      {"logit", {0.25}, -std::log(3.0)},
      {"inv_cloglog", {-50}, std::exp(-50.0)},
      {"log_inv_logit", {-800}, -800},
      {"log_inv_logit", {50}, -std::exp(-50.0)},
      {"log1m_inv_logit", {800}, -800},
      {"log_inv_logit_diff", {801, 800}, -800 + std::log1p(-std::exp(-1.0))},
      {"log1m_exp", {-1e-20}, std::log(1e-20)},
      {"log1m_exp", {-50}, -std::exp(-50.0)},
      {"log1m_exp", {1}, nan},
      {"log_diff_exp", {1, 1}, -inf},
      {"log_diff_exp", {-inf, -inf}, -inf},
      {"log_diff_exp", {2, -inf}, 2},
      {"log_sum_exp", {800, 800}, 800 + std::log(2.0)},
      {"log_sum_exp", {-inf, -inf}, -inf},
      {"log_sum_exp", {inf, inf}, inf},
      {"log_sum_exp", {nan, 1}, nan},
      {"log_sum_exp", {1, nan}, nan},
      {"log_mix", {0.25, std::log(4.0), std::log(8.0)}, std::log(7.0)},
      {"log_mix", {0, 1, 2}, 2},
  };
  for (const Case& item : cases) {
    std::vector<Value> arguments;
    for (const double x : item.arguments) arguments.push_back(real(x));
    EXPECT_TRUE(near(call(item.name, arguments), real(item.expected))) << item.name;
    EXPECT_TRUE(near(call_traced(item.name, arguments), real(item.expected))) << item.name;
  }
}

TEST(Scalars, LiteralPowersMatchTheGeneralOne) {
  for (const double exponent : {-3.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 7.0, 16.0, 17.0}) {
    const Evaluation result = differentiate([&](auto x) { return pow(x[0], exponent); }, {1.3});
    EXPECT_NEAR(result.total, std::pow(1.3, exponent), 1e-12);
    EXPECT_NEAR(result.gradient[0], exponent * std::pow(1.3, exponent - 1), 1e-11);
  }
}

TEST(Scalars, APowerOfZeroHasAFiniteGradient) {
  EXPECT_EQ(differentiate([](auto x) { return pow(x[0], x[1]); }, {0, 1.5}).gradient, Numbers({0, 0}));
}

TEST(LogSumExp, SplitsATieEvenly) {
  EXPECT_EQ(differentiate([](auto x) { return log_sum_exp(x); }, {3, 3}).gradient, Numbers({0.5, 0.5}));
  EXPECT_EQ(differentiate([](auto x) { return log_sum_exp(x); }, {3, 3, 3, 3}).gradient, Numbers(4, 0.25));
}

TEST(LogSumExp, ImpossibleTermsLeaveTheGradientAlone) {
  for (const std::size_t terms : {2, 3}) {
    const auto nested = [&](std::span<const Real> x) {
      std::vector<Real> outer(terms, log_sum_exp(std::vector<Real>(terms, x[0] + Real::data(-inf))));
      outer.back() = 2 * x[1];
      return log_sum_exp(outer);
    };
    const Evaluation result = differentiate(nested, {1, 4});
    EXPECT_EQ(result.total, 8);
    EXPECT_EQ(result.gradient, Numbers({0, 2}));
  }
  EXPECT_TRUE(near(call_traced("log_sum_exp", {vector({-inf, -inf, -inf})}), real(-inf)));
  EXPECT_TRUE(near(call_traced("log_sum_exp", {vector({1, inf, 2})}), real(inf)));
  EXPECT_TRUE(near(call("log_sum_exp", {vector({})}), real(-inf)));
}

TEST(Integers, DivisionRoundsTowardZero) {
  for (const int a : {-2147483647, -7, -1, 0, 7, 2147483647}) {
    for (const int b : {-2, 1, 3, 2147483646}) {
      EXPECT_TRUE(near(call("int_divide", {integer(a), integer(b)}), integer(a / b), 0));
      EXPECT_TRUE(near(call("divide", {integer(a), integer(b)}), integer(a / b), 0));
      EXPECT_TRUE(near(call("modulus", {integer(a), integer(b)}), integer(a % b), 0));
    }
  }
  EXPECT_FALSE(std::signbit(call("divide", {integer(-1), integer(2)}).scalar().value()));
  EXPECT_TRUE(near(call("divide", {integer(-1), real(2)}), real(-0.5)));
}

TEST(Integers, RefuseOverflowAndDivisionByZero) {
  EXPECT_REFUSED(call("multiply", {integer(65536), integer(65536)}), "32-bit");
  EXPECT_REFUSED(call("sum", {integers({2147483647, 1})}), "32-bit");
  EXPECT_REFUSED(call("to_int", {real(3e9)}), "32-bit");
  EXPECT_REFUSED(call_traced("to_int", {real(nan)}), "rejected");
  EXPECT_REFUSED(call("modulus", {integer(1), integer(0)}), "divided by zero");
}

TEST(Integers, NeedNotBeKnown) {
  const auto on_integers = [](const char* name, double a, double b) {
    return differentiate(
               [&](auto x) {
                 return call(name, {{x[0], Kind::integer}, {x[1], Kind::integer}}).scalar();
               },
               {a, b})
        .total;
  };
  EXPECT_EQ(on_integers("int_divide", -7, 2), -3);
  EXPECT_EQ(on_integers("modulus", -7, 2), -1);
  EXPECT_EQ(on_integers("pow", 2, 3), 8);
  EXPECT_TRUE(std::isnan(on_integers("int_divide", 1, 0)));
}

TEST(Elementwise, PairsAMatrixWithAnArrayOfIntegers) {
  EXPECT_TRUE(near(
      call("ldexp", {matrix({{1, 1, 1}, {1, 1, 1}}), array_of({integers({0, 1, 2}), integers({3, 4, 5})})}),
      matrix({{1, 2, 4}, {8, 16, 32}})));
  EXPECT_TRUE(near(call("fmax", {integer(2), row_vector({1, 3})}), row_vector({2, 3})));
  EXPECT_REFUSED(call("add", {vector({1, 2}), vector({1, 2, 3})}), "[2] and [3] must match");
}

}  // namespace
}  // namespace warpfrog::test
